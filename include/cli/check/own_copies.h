/* Findings about the environment's own copies, which programs may also open with dlopen. */
#pragma once

#include "cli/check/findings.h"

void check_own_copies(Checkup *checkup);
