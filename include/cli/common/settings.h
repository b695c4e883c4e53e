/* The variables that put a program under the module. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "cli/common/arguments.h"

/* Adds NAME=value strings. False after a complaint. */
bool module_settings(const Arguments *arguments, List *settings);

/* Why the module would step aside from every process on this machine, or NULL. */
const char *loader_shortcoming(Arena *arena);
