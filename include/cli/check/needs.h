/* Findings about what files import: missing, too old, split and doubled libraries. */
#pragma once

#include "cli/check/findings.h"

void check_needs(Checkup *checkup);
