/* A remedy as a command that can be pasted and asks nothing, or as advice in words. */
#pragma once

#include "policy/advice/remedy.h"
#include "policy/copies/context.h"

/* NULL for a remedy with no steps. */
const char *hint_text(Context *context, Remedy remedy);
