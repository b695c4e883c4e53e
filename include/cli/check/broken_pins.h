/* Findings about requirements, among CUDA's packages and their users, that are not kept. */
#pragma once

#include "cli/check/findings.h"

void check_pins(Checkup *checkup);
