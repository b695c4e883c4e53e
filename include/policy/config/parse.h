/* The policy's keys, and where each may stand. */
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "host/process.h"
#include "policy/config/policy.h"

/* How much a file looks like one of ours. */
typedef struct {
    bool has_format_key; /* `cudaaudit:` */
    bool has_rule_key;   /* `prefer:`, `require:` or `forbid:` */
    bool is_empty;
} Likeness;

/* The process supplies ~ and ${VAR}. What the policy keeps is put in the arena. */
Policy policy_parse(Arena *arena, const Process *process, const char *file, const Text *content,
                    Likeness *likeness);

/* The mode that a word names, or -1. */
int mode_from_word(const char *word);
