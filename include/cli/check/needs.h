/* Findings about what files import: missing, too old, split and doubled libraries. */
#pragma once

#include "cli/check/findings.h"
#include "policy/decide/copy.h"

void check_needs(Checkup *checkup);

/* A file needs a library that only the module would find. It is a note where something else,
 * the `opener`, may well load it first. */
void report_unreachable(Checkup *checkup, const char *requester, const char *name, const Copy *copy,
                        const char *opener);

/* `who` is built for one major, asks for the name, and gets a copy for another. `user` is its
 * package, or NULL. Returns the finding, if it is new. */
Finding *report_copy_of_wrong_major(Checkup *checkup, const char *who, const Package *user,
                                    int built, const char *name, const Copy *copy);
