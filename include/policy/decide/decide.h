/* The one decision: which copy answers a request. Nothing in this directory reads a file. */
#pragma once

#include "base/arena.h"
#include "policy/decide/decision.h"
#include "policy/decide/verdict.h"

Verdict decide(Arena *arena, const Situation *situation);
