/* The files that take symbols from a copy that a wheel carries. Once a loaded copy has answered for
 * that name, the loader asks no more, so one that comes later has to be thought of now. */
#pragma once

#include "policy/copies/context.h"
#include "policy/decide/copy.h"

/* Whether the copy defines all that any of them imports from the bundled one. False if they cannot
 * all be found. */
bool serves_all_users(Context *context, const Copy *copy, const Copy *bundled,
                      const char *requester);
