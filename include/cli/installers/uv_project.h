/* Commands for a uv project. `uv run` undoes whatever the lock file does not say, so a change goes
 * into that; and into pyproject.toml only if it is about one of the project's own dependencies. */
#pragma once

#include "base/list.h"
#include "cli/installers/installer.h"

void uv_project_commands(const Installer *installer, const List *steps, Script *script);
