/* The file cudaaudit.pth, by which each Python of an environment attaches the module as it starts.
 * docs/glibc.md has the format. */
#pragma once

#include "base/arena.h"
#include "base/list.h"

typedef struct {
    const char *module;           /* NULL if there is no hook */
    const char *module_in_prefix; /* its path from the prefix, if it is inside */
    const char *calibrations;
} PythonHook;

/* Where the hook is or would be, for each Python version that the prefix has packages of. */
List python_hook_paths(Arena *arena, const char *prefix);

PythonHook python_hook_read(Arena *arena, const char *path);

/* Keeps what an earlier hook knew of other hosts' loaders. The calibration may be NULL. */
const char *python_hook_text(Arena *arena, const char *prefix, const char *module,
                             const char *calibration, const PythonHook *earlier);
