/* Hooks in an environment's activation scripts. docs/glibc.md has the format. */
#pragma once

#include "base/arena.h"
#include "base/list.h"

/* Adds the changes that put the hooks in or bring them up to date, or for a NULL module take them
 * out. False after a complaint. */
bool activation_plan(Arena *arena, const char *prefix, const char *module, List *changes);

/* The module that an environment's hooks name, or NULL if it has none. */
const char *activation_module(Arena *arena, const char *prefix);
