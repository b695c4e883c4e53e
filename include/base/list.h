/* A growable array of pointers. Zeroed, it is empty. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

typedef struct {
    void **items;
    size_t count;
    size_t capacity;
} List;

/* Ignores NULL, so that the result of an allocation can be added unchecked. */
void list_add(Arena *arena, List *list, const void *item);
void list_add_all(Arena *arena, List *list, const List *more);
/* The rest keep their order. */
void list_remove(List *list, const void *item);
bool list_has(const List *list, const void *item);
bool list_has_string(const List *list, const char *string);

/* FOR_EACH (const char, name, &names) { ... }: name is a pointer to each item in turn. Items
 * added meanwhile are not visited. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH(type, item, list) \
    for (type * item, **item##_at = (type **)(list)->items, \
                      **item##_end = item##_at ? item##_at + (list)->count : NULL; \
         item##_at != item##_end && (item = *item##_at, true); item##_at++)
// NOLINTEND(bugprone-macro-parentheses)
