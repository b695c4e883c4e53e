/* How a process was started, worked out after its own code has run. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "host/process.h"

/* An environment with an auxiliary vector after it, as the kernel lays them out, or NULL for want
 * of memory. The loader's variables are as the loader read them, and the others as they are now.
 * `extra` is one more NAME=value, or NULL. */
char **late_start_variables(Arena *arena, const char *extra);

/* From sys. Zeroed where there is no Python. */
typedef struct {
    const char *executable;
    const char *prefix;
    List path;
} PythonFacts;

/* A Python knows its environment better than its program's path tells: it may be embedded, or have
 * been given another environment's packages too. */
void late_start_add_python(Process *process, Arena *arena, const PythonFacts *python);
