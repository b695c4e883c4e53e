/* Notes on frameworks that will leave the GPU unused. */
#pragma once

#include "cli/check/findings.h"

void check_cpu_builds(Checkup *checkup);
