/* pip. */
#pragma once

#include "cli/installers/resolution.h"

/* Of a `pip install`. */
void pip_resolve(Resolution *resolution, const List *command);
