/* Commands for the installers that keep no lock file: pip, `uv pip` and conda. */
#pragma once

#include "base/list.h"
#include "cli/installers/installer.h"

/* Removals come first. Steps that need the same options share a command, and so one solve. */
void prefix_commands(const Installer *installer, const List *steps, Script *script);
