/* The tool that manages an environment. */
#pragma once

#include "base/arena.h"
#include "policy/copies/context.h"

/* The start of a command that runs pip's `install` or `uninstall` on this environment. */
const char *pip_command(Context *context, const char *verb);

/* The tool that made the prefix, by the first command in its history. */
const char *conda_tool(Arena *arena, const char *prefix);
