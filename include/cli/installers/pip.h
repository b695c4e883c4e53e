/* pip. */
#pragma once

#include "cli/installers/resolution.h"

/* Of a `pip install`. */
void pip_resolve(Resolution *resolution, const List *command);

/* The nearest to a dry run of a `pip install --force-reinstall`, for a pip that has none. */
List pip_download_command(const Resolution *resolution, const List *command);
