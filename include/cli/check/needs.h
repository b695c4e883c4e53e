/* Findings about what files import: missing, too old, split and doubled libraries. */
#pragma once

#include "cli/check/findings.h"
#include "policy/decide/copy.h"

void check_needs(Checkup *checkup);

/* A file needs a library that only the module would find. */
void report_unreachable(Checkup *checkup, const char *requester, const char *name,
                        const Copy *copy);
