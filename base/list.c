#include "base/list.h"

#include <string.h>

void list_add(Arena *arena, List *list, const void *item)
{
    if (!item)
        return;
    if (list->count == list->capacity) {
        size_t capacity = list->capacity ? 2 * list->capacity : 4;
        void **items = arena_alloc(arena, capacity * sizeof *items);
        if (!items)
            return;
        if (list->count)
            memcpy(items, list->items, list->count * sizeof *items);
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = (void *)item;
}

void list_add_all(Arena *arena, List *list, const List *more)
{
    FOR_EACH (const void, item, more)
        list_add(arena, list, item);
}

void list_remove(List *list, const void *item)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] != item)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

bool list_has(const List *list, const void *item)
{
    FOR_EACH (const void, other, list)
        if (other == item)
            return true;
    return false;
}

bool list_has_string(const List *list, const char *string)
{
    FOR_EACH (const char, item, list)
        if (string && strcmp(item, string) == 0)
            return true;
    return false;
}
