/* A name such as libcudart.so means the loaded copy, else the environment's if it has just one
 * major, else the loader's choice. */
#pragma once

#include "policy/decide/decision.h"

bool rule_unversioned(Decision *decision);
