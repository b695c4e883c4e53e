/* A remedy in the command's JSON. docs/json.md has the fields. */
#pragma once

#include "base/text.h"
#include "policy/advice/remedy.h"
#include "policy/copies/context.h"

/* Adds the key `remedy`, an array of steps, to an open object. */
void remedy_to_json(Context *context, Remedy remedy, Text *json);

/* Adds a step's fields to an open object. */
void step_to_json(Context *context, const Step *step, Text *json);
