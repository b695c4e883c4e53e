/* Finds out, once for each candidate, whether anything stops it from serving. */
#pragma once

#include "base/list.h"
#include "policy/decide/decision.h"

/* Gives each its loss, or none. */
void assess(const Decision *decision, const List *candidates);

/* Brings in the rest of the system's copies, assessed. */
void decision_widen(Decision *decision);
