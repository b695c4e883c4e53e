/* Findings about packages that are built for different CUDA majors. */
#pragma once

#include "cli/check/findings.h"

/* Before the rehearsal: marks the components that cannot go with the framework. */
void mark_wrong_majors(Checkup *checkup);

void check_majors(Checkup *checkup);
