/* pip. */
#pragma once

#include "base/list.h"
#include "cli/installers/resolution.h"

/* Starts the command for steps like this one. */
List *pip_command(const Installer *installer, const Step *first, Script *script);

/* The nearest to a dry run of a `pip install --force-reinstall`, for a pip that has none. */
List pip_download_command(const Resolution *resolution, const List *command);
