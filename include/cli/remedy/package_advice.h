/* Adds to the module's advice what the installed packages show, and which of them to change. */
#pragma once

#include "cli/subject/inventory.h"
#include "policy/advice/advice.h"
#include "policy/copies/context.h"
#include "policy/copies/query.h"
#include "policy/decide/copy.h"

/* For advice that names a lack. */
void advice_supply(Context *context, const Inventory *inventory, const Query *query,
                   Advice *advice);

/* As advise_duplicate(). Where the majors differ, the remedy replaces the package that differs. */
Advice advise_second_copy(Context *context, const Inventory *inventory, const LoadedCopy *first,
                          const LoadedCopy *second);
