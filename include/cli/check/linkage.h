/* Findings about extensions that were built for another release of their framework. */
#pragma once

#include "cli/check/findings.h"

void check_linkage(Checkup *checkup);
