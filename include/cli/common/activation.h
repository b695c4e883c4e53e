/* Hooks in an environment's activation scripts. docs/command.md has the format. */
#pragma once

#include "base/arena.h"

/* With a module, puts the hooks in or brings them up to date; with NULL, takes them out. Returns
 * how many files it changed, or -1 after a complaint. */
int activation_set(Arena *arena, const char *prefix, const char *module);

/* The module that an environment's hooks name, or NULL if it has none. */
const char *activation_module(Arena *arena, const char *prefix);
