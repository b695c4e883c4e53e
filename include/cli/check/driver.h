/* Findings about the driver. A machine with none is not at fault: it may only build. */
#pragma once

#include "cli/check/findings.h"

void check_driver(Checkup *checkup);
