/* A YAML file as a tree, within the policy's limits. The only code that sees libyaml. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "base/text.h"
#include "policy/config/policy.h"

enum {
    POLICY_LARGEST = 256 * 1024,
    POLICY_DEEPEST = 16,
    POLICY_MOST_VALUES = 10000, /* with aliases expanded */
};

typedef enum {
    NODE_EMPTY,
    NODE_WORD,
    NODE_LIST,
    NODE_MAP,
} NodeKind;

typedef struct {
    NodeKind kind;
    Position at;
    const char *word;
    List children; /* a map's keys and values take turns */
    size_t weight; /* how many values it holds, with aliases expanded */
} Node;

typedef struct {
    const Node *root; /* NULL for an empty file, and after an error */
    const char *error;
    Position error_at;
} Document;

Document document_read(Arena *arena, const Text *content);

/* The file's lines, good enough to recognise ASCII in any encoding, even where it is not YAML. */
List document_lines(Arena *arena, const Text *content);
