/* Puts a running process under the module, from the instance that it has loaded with dlopen. */
#pragma once

#include "audit/glibc/late_start.h"
#include "base/arena.h"

typedef struct {
    const char *calibrations;
    bool asked_for;     /* by a call of the user's, and not at every start */
    const char *policy; /* empty for the usual one */
    PythonFacts python;
} AttachRequest;

/* Returns NULL if the process is under the module, now or already. Otherwise it has changed
 * nothing, and returns why. */
const char *attach_module(Arena *arena, const AttachRequest *request);
