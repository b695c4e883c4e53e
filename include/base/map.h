/* A table keyed by strings. Zeroed, it is empty. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/list.h"

typedef struct {
    struct MapSlot *slots;
    size_t count;
    size_t capacity;
} Map;

void *map_get(const Map *map, const char *key);

/* The key is not copied. */
void map_put(Arena *arena, Map *map, const char *key, const void *value);

/* Adds a copy of the key to a map used as a set. False if it was there already. */
bool map_add_new(Arena *arena, Map *map, const char *key);

/* The List under a key, which is made if need be. */
List *map_list(Arena *arena, Map *map, const char *key);

/* The hash of ELF's DT_GNU_HASH. */
uint32_t hash_string(const char *string);
