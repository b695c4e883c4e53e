/* Findings about files that would bring a second copy, or a second major, into one process. */
#pragma once

#include "base/list.h"
#include "cli/check/findings.h"
#include "cli/rehearsal/need.h"

void check_second_copy(Checkup *checkup, const Need *need);

/* Takes every copy that the module would load for some file. */
void check_runtimes(Checkup *checkup, const List *loaded);
