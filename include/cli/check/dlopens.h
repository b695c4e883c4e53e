/* Findings about the libraries that a framework opens by names that it puts together as it runs. */
#pragma once

#include "cli/check/findings.h"

void check_dlopens(Checkup *checkup);
