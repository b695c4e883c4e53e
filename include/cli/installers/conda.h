/* conda, mamba and micromamba. */
#pragma once

#include "base/list.h"
#include "cli/installers/resolution.h"

/* Starts the command for steps like this one. */
List *conda_command(const Installer *installer, const Step *first, Script *script);
