/* Findings about GPU code that the card cannot run, or the driver cannot compile. */
#pragma once

#include "cli/check/findings.h"

void check_gpu_code(Checkup *checkup);
