/* uv, for a plain environment and for a project. */
#pragma once

#include "cli/installers/resolution.h"

/* Of a `uv pip install`. */
void uv_pip_resolve(Resolution *resolution, const List *command);

/* Of a `uv sync`. `in_copy` is the same command for a copy of the project, which has been edited
 * and locked. */
void uv_sync_resolve(Resolution *resolution, const List *command, const List *in_copy,
                     const char *lock_copy);
