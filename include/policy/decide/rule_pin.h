/* Which libraries stay loaded until exit. */
#pragma once

#include "policy/config/policy.h"

bool rule_pin(const Rules *rules);
