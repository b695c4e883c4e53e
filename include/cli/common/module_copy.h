/* An environment's own copy of the module. It gets one when the command runs from another
 * environment, which may be deleted at any time: uvx, `pipx run` and `pixi exec` keep theirs in a
 * cache. */
#pragma once

#include "base/arena.h"
#include "base/list.h"

/* Adds the change that makes the copy, renews it, or removes one that is not needed, and returns
 * the path that the hooks should name. NULL after a complaint. */
const char *module_copy_plan(Arena *arena, const char *prefix, const char *module, List *changes);

void module_copy_plan_removal(Arena *arena, const char *prefix, List *changes);

/* Why `enable` should replace the module that the hooks name, or NULL. */
const char *module_copy_staleness(Arena *arena, const char *prefix, const char *hooked);
