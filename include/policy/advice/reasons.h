/* Names and phrases for why a copy won or lost. */
#pragma once

#include "policy/catalog/libraries.h"
#include "policy/config/policy.h"
#include "policy/copies/context.h"
#include "policy/decide/candidate.h"
#include "policy/decide/verdict.h"

/* Short names, as in traces and JSON. */
const char *why_name(Why why);
const char *loss_name(Loss loss);

/* The same, as phrases. They name the policy's file and line where one of its rules decided. */
const char *why_text(Context *context, const Library *library, const Verdict *verdict);
const char *loss_text(Context *context, const Candidate *candidate);

/* The line of the policy that decided, or 0. */
int why_line(const Rules *rules, const Verdict *verdict);
int loss_line(const Rules *rules, Loss loss);
