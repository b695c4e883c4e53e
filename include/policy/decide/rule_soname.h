/* A soname gets the first copy that can serve, in the order of ranking.h. */
#pragma once

#include "policy/decide/decision.h"

/* Always applies. */
bool rule_soname(Decision *decision);
