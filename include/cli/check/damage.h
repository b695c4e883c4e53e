/* Findings about files and records that are damaged, gone or left behind. */
#pragma once

#include "cli/check/findings.h"

void check_damaged_files(Checkup *checkup);
