/* Reads TOML, for the names and strings in a project's manifest and lock file. It judges nothing: a
 * damaged file gives what could be made out. */
#pragma once

#include "base/arena.h"
#include "base/list.h"

typedef struct {
    const char *key;  /* NULL in an array */
    const char *text; /* a string's content, or another value as written; NULL if it has items */
    List items;       /* of Toml, for a table or an array */
    bool is_inline;   /* written in brackets or braces, so no later table can add to it */
} Toml;

const Toml *toml_read(Arena *arena, const char *path);

/* These take keys with dots between them, and a table that may be NULL. What is not there is NULL,
 * or has no items. */
const Toml *toml_find(const Toml *table, const char *keys);
const char *toml_text(const Toml *table, const char *keys);
const List *toml_items(const Toml *table, const char *keys);
