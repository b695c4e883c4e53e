/* All that the requests of one process share: its machine, environment and policy. */
#pragma once

#include "base/arena.h"
#include "host/environment.h"
#include "host/machine.h"
#include "host/process.h"
#include "policy/config/policy.h"
#include "policy/copies/environment_majors.h"
#include "policy/copies/file_cache.h"

typedef struct {
    Machine machine;
    Environment environment;
    Policy policy;
    bool jetson;
    FileCache files;
    Arena *scratch; /* the machine's */
} Context;

/* Finds the environment and reads the policy. `policy_file` may be NULL. */
void context_init(Context *context, Arena *memory, const Process *process, const char *policy_file);

/* A short-lived context with another's environment and policy, which also keeps its listings. */
void context_init_from(Context *context, Arena *memory, Context *lasting);

/* Ends a piece of work. Verdicts, open files and all else in the scratch arena are gone. */
void context_release_scratch(Context *context);

Majors context_majors(Context *context);
