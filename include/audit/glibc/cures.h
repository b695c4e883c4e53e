/* Cures for the harm that glibc does to a process under any auditor, even an empty one. They know
 * nothing of CUDA and run in every process. docs/glibc.md describes them. */
#pragma once

#include <link.h>

#include "base/arena.h"
#include "host/process.h"

/* The constructor's first call: after a restart it puts the environment back, so read none of it
 * earlier. */
void cures_construct(char **argv, char **envp);

/* CUDAAUDIT_CURES=off turns off all that leans on glibc's insides. */
bool cures_are_off(const Process *process);

/* From la_version. False if this instance must stay idle, because the process is secure or an
 * earlier entry of LD_AUDIT is the module too. */
bool cures_admit(Arena *arena, const Process *process, unsigned offered_version);

/* From la_objopen, before anything is recorded or said. It may start the program afresh. */
void cures_opened(const struct link_map *map, Lmid_t namespace);

/* From la_activity. */
void cures_activity(unsigned flag);

/* From la_objsearch, with the name as it was asked for. */
void cures_requested(const char *name);
