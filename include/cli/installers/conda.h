/* conda, mamba and micromamba. */
#pragma once

#include "cli/installers/resolution.h"

/* Of an `install` or a `remove`. */
void conda_resolve(Resolution *resolution, const List *command);
