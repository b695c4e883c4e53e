/* The driver is the machine's. We step in only between a program and something that is no driver
 * for this machine, and only if there is one that is. */
#pragma once

#include "policy/decide/decision.h"

bool rule_driver(Decision *decision);
