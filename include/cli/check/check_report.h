/* What `check` prints. */
#pragma once

#include "cli/check/findings.h"

void report_print(Checkup *checkup);
void report_print_json(Checkup *checkup);
