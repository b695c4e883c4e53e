/* Reads the values that a policy's keys take, as people type them. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "base/text.h"
#include "base/version.h"
#include "host/process.h"
#include "policy/config/document.h"
#include "policy/config/policy.h"

typedef struct {
    Arena *arena; /* for what the policy keeps */
    Arena *scratch;
    const Process *process;
    Policy *policy;
} Parser;

/* Only the first error is kept, so callers may carry on after one. */
void parser_fail(Parser *parser, const Node *node, const char *pattern, ...) PRINTF_LIKE(3, 4);

/* Fails with the nearest of the words, else with all of them if they are few. */
void parser_fail_unknown(Parser *parser, const Node *node, const char *what, const List *words);

/* The index of a word among the space-separated choices, or -1 after failing. */
int read_choice(Parser *parser, const Node *node, const char *what, const char *choices);

bool read_truth(Parser *parser, const Node *node, const char *key);
void read_major(Parser *parser, const Node *node, Requirement *require);
Version read_version(Parser *parser, const Node *node);

/* A word, a directory or a list of them. */
List read_places(Parser *parser, const Node *node, RuleKey key);
