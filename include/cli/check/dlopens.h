/* Findings about the libraries that a package opens by names that it puts together, or that suit
 * any major. */
#pragma once

#include "cli/check/findings.h"

void check_dlopens(Checkup *checkup);
