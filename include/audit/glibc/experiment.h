/* The child's side of a calibration: the module, as a true auditor, looks for itself in ld.so. */
#pragma once

#include <link.h>

#include "audit/glibc/auditors.h"
#include "base/arena.h"
#include "host/process.h"

/* Whether this process was started for that and nothing else. */
bool experiment_is_asked_for(const Process *process);

/* From the first la_objopen. The process ends here or at the next, with its answer on stdout. */
void experiment_begin(Arena *arena, const Auditor *hooks, unsigned offered_version,
                      const struct link_map *program, const uintptr_t *cookie);
