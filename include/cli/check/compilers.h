/* Notes on nvcc, ptxas and libdevice, for packages that compile as they run. */
#pragma once

#include "cli/check/findings.h"

void check_compilers(Checkup *checkup);
