#include "base/map.h"

#include "base/text.h"

struct MapSlot {
    const char *key;
    const void *value;
};

uint32_t hash_string(const char *string)
{
    uint32_t hash = 5381;
    for (; *string; string++)
        hash = hash * 33 + (unsigned char)*string;
    return hash;
}

/* The map is never more than half full, so the probe ends. */
static struct MapSlot *find_slot(const Map *map, const char *key)
{
    /* Paths that differ by a number hash to neighbours; the multiplication scatters them. */
    size_t index = (size_t)(hash_string(key) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
    for (;; index++) {
        struct MapSlot *slot = &map->slots[index & (map->capacity - 1)];
        if (!slot->key || equal(slot->key, key))
            return slot;
    }
}

void *map_get(const Map *map, const char *key)
{
    return map->capacity ? (void *)find_slot(map, key)->value : NULL;
}

void map_put(Arena *arena, Map *map, const char *key, const void *value)
{
    if (2 * map->count >= map->capacity) {
        Map larger = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 16};
        larger.slots = arena_alloc(arena, larger.capacity * sizeof *larger.slots);
        if (!larger.slots)
            return;
        for (size_t i = 0; i < map->capacity; i++)
            if (map->slots[i].key)
                *find_slot(&larger, map->slots[i].key) = map->slots[i];
        *map = larger;
    }
    struct MapSlot *slot = find_slot(map, key);
    map->count += !slot->key;
    *slot = (struct MapSlot){key, value};
}

bool map_add_new(Arena *arena, Map *map, const char *key)
{
    if (map_get(map, key))
        return false;
    key = string_copy(arena, key);
    map_put(arena, map, key, key);
    return true;
}

List *map_list(Arena *arena, Map *map, const char *key)
{
    List *list = map_get(map, key);
    if (!list && (list = ARENA_NEW(arena, List)))
        map_put(arena, map, key, list);
    return list;
}
