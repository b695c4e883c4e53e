/* What a binary holds that its dynamic section does not tell of. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "base/version.h"
#include "cli/binaries/sections.h"

/* Each string that looks like "libcublas.so.12" or "libcudnn.so": what it may dlopen. */
List embedded_library_names(Arena *arena, const Sections *sections);

/* Whether it has the text of a statically linked cudart. */
bool embedded_has_runtime(const Sections *sections);

/* The version of that. It is known only from x86-64 code. */
Version embedded_runtime_version(const Sections *sections);
