/* A request that singles out a file gets it, unless a copy that is as new should be the only one.
 */
#pragma once

#include "policy/decide/decision.h"

bool rule_named(Decision *decision);
