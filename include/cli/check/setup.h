/* Findings about cudaaudit's own set-up: the policy, the loader and the activation hooks. */
#pragma once

#include "cli/check/findings.h"
#include "cli/common/enabling.h"

void check_setup(Checkup *checkup, const Enablement *enablement);
