/* A remedy as a command that can be pasted and asks nothing, as advice in words, or as JSON. */
#pragma once

#include "base/text.h"
#include "policy/advice/remedy.h"
#include "policy/copies/context.h"

/* NULL for a remedy with no steps. */
const char *hint_text(Context *context, Remedy remedy);

/* Adds the key `remedy`, an array of steps, to an open object. */
void remedy_to_json(Context *context, Remedy remedy, Text *json);

/* Adds a step's fields to an open object. */
void step_to_json(Context *context, const Step *step, Text *json);
const char *step_action(const Step *step);
