/* pixi. */
#pragma once

#include "cli/installers/resolution.h"

/* Of a `pixi install` or `reinstall`, by a copy of the project that has been edited and locked. */
void pixi_resolve(Resolution *resolution, const List *command, const char *manifest_copy);
