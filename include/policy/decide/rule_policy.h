/* `forbid` and `require` rule copies out, however they are asked for. */
#pragma once

#include "policy/decide/candidate.h"
#include "policy/decide/decision.h"

/* A broken policy rules out every copy. */
bool rule_policy(Decision *decision);

/* LOSS_NONE if the policy allows the copy. */
Loss loss_by_policy(const Decision *decision, const Candidate *candidate);
