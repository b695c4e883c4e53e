/* What counts as a second copy, and `duplicates: refuse`. */
#pragma once

#include "base/list.h"
#include "policy/decide/copy.h"
#include "policy/decide/decision.h"

/* May turn the verdict into a refusal. */
bool rule_duplicates(Decision *decision);

/* The one among the loaded copies that this one doubles, or NULL. */
const LoadedCopy *duplicated_by(const List *loaded, const Copy *copy);
