/* Puts the findings in order, folds those with one cause, and sets aside those that are ignored. */
#pragma once

#include "cli/check/findings.h"

/* Says so of each kind under `check: ignore` that there is not. */
void check_ignored_kinds(Checkup *checkup);

void conclude(Checkup *checkup);

/* How many are left to show, folded ones aside, and how many of those the module fixes. */
size_t count_findings(const Checkup *checkup, bool only_fixed);

/* `check`'s exit status. */
int checkup_status(const Checkup *checkup);
