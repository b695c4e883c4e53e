/* The fields that traces and the command's JSON share. */
#pragma once

#include "base/text.h"
#include "policy/config/policy.h"
#include "policy/copies/context.h"
#include "policy/copies/query.h"
#include "policy/decide/copy.h"
#include "policy/decide/verdict.h"

/* Adds library, soname, version, cuda, origin and path to an open JSON object. */
void copy_to_json(Context *context, const Copy *copy, Text *json);

/* Adds the fields of a trace's `request` event. */
void verdict_to_json(Context *context, const Query *query, const Verdict *verdict, Mode mode,
                     Text *json);
