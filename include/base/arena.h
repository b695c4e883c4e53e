/* Memory that is handed out piece by piece and given back all at once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A zeroed Arena is ready for use. */
typedef struct {
    struct ArenaBlock *block;
    char *next;
    char *end;
} Arena;

/* Lets a new arena start in the caller's storage, which saves its first system call. */
void arena_seed(Arena *arena, void *storage, size_t size);

/* Zeroed memory, or NULL. */
void *arena_alloc(Arena *arena, size_t size);
#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, sizeof(type)))

/* A copy of a value, or NULL. */
void *arena_copy(Arena *arena, const void *bytes, size_t size);
#define ARENA_COPY(arena, ...) \
    arena_copy(arena, (__typeof__(__VA_ARGS__)[]){__VA_ARGS__}, sizeof(__VA_ARGS__))

/* Invalidates every piece, and keeps the first block for the next use. */
void arena_reset(Arena *arena);
void arena_release(Arena *arena);

/* Whether memory has run out since faults were last cleared. Text, List and Map carry on short when
 * one does, so ask this before acting on what they hold. */
bool arena_exhausted(void);
