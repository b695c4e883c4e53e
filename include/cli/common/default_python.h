/* Which Python is meant when no PATH is given. */
#pragma once

#include "base/arena.h"

bool is_prefix(Arena *arena, const char *path);
const char *python_in(Arena *arena, const char *prefix);

/* The .venv or pixi environment of the project in this very directory, else its venv, or NULL. */
const char *any_project_prefix(Arena *arena, const char *directory);

/* Whether `uv tool install`, `pipx install` or `pixi global install` made this environment. */
bool is_installed_tool(Arena *arena, const char *prefix);

/* NULL if it is not there. */
const char *find_on_path(Arena *arena, const char *name);

/* The Python that a pyenv shim would start. Any other path is returned as it is. */
const char *behind_shim(Arena *arena, const char *path);

/* That of the active environment; else of the nearest project; else of the environment that this
 * command is installed in, unless that is a tool's own; else python3. NULL if there is none. */
const char *default_python(Arena *arena);
