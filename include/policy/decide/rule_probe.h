/* A loop over majors must get past the system's, to end in the conda environment's. */
#pragma once

#include "policy/decide/decision.h"

/* May turn the verdict into a refusal. */
bool rule_probe(Decision *decision);
