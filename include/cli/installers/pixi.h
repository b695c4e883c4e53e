/* Commands for a pixi project, whose environment is made to match its lock file at each run. */
#pragma once

#include "base/list.h"
#include "cli/installers/installer.h"

void pixi_commands(const Installer *installer, const List *steps, Script *script);
