#include "base/arena.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>

#include "base/faults.h"
#include "base/sys.h"

/* Under AddressSanitizer each piece has a poisoned gap after it, so overruns are still caught. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer) && !defined(__SANITIZE_ADDRESS__)
#define __SANITIZE_ADDRESS__ 1
#endif
#endif
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define GAP 16
#else
#define GAP 0
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
#endif

enum {
    ALIGNMENT = 16,
    FIRST_BLOCK = 128 * 1024,
    LARGEST_STEP = 16 * 1024 * 1024,
};

struct ArenaBlock {
    _Alignas(ALIGNMENT) struct ArenaBlock *previous;
    size_t size;
    bool mapped;
};

static void start_block(Arena *arena, struct ArenaBlock *block)
{
    arena->block = block;
    arena->next = (char *)(block + 1);
    arena->end = (char *)block + block->size;
    ASAN_POISON_MEMORY_REGION(arena->next, (size_t)(arena->end - arena->next));
}

void arena_seed(Arena *arena, void *storage, size_t size)
{
    size_t skip = -(uintptr_t)storage % ALIGNMENT;
    struct ArenaBlock *block = (void *)((char *)storage + skip);
    *block = (struct ArenaBlock){.size = size - skip};
    start_block(arena, block);
}

static bool grow(Arena *arena, size_t needed)
{
    size_t size = arena->block && arena->block->mapped ? 2 * arena->block->size : FIRST_BLOCK;
    if (size > LARGEST_STEP)
        size = LARGEST_STEP;
    if (size < needed + sizeof(struct ArenaBlock))
        size = needed + sizeof(struct ArenaBlock);
    struct ArenaBlock *block = sys_map_memory(size);
    if (!block)
        return false;
    *block = (struct ArenaBlock){.previous = arena->block, .size = size, .mapped = true};
    start_block(arena, block);
    return true;
}

void *arena_alloc(Arena *arena, size_t size)
{
    size_t padded = (size + GAP + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    bool fits = arena->next && padded <= (size_t)(arena->end - arena->next);
    if (size > SIZE_MAX / 4 || (!fits && !grow(arena, padded))) {
        fault_note(-ENOMEM);
        return NULL;
    }
    void *piece = arena->next;
    arena->next += padded;
    ASAN_UNPOISON_MEMORY_REGION(piece, size);
    return memset(piece, 0, size);
}

static void drop_block(Arena *arena)
{
    struct ArenaBlock *block = arena->block;
    *arena = (Arena){.block = block->previous};
    ASAN_UNPOISON_MEMORY_REGION(block, block->size);
    if (block->mapped)
        SYS(munmap, block, block->size);
}

void arena_reset(Arena *arena)
{
    if (!arena->block)
        return;
    while (arena->block->previous)
        drop_block(arena);
    start_block(arena, arena->block);
}

void arena_release(Arena *arena)
{
    while (arena->block)
        drop_block(arena);
}

bool arena_exhausted(void)
{
    return fault_noted() == -ENOMEM;
}

void *arena_copy(Arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc(arena, size);
    return copy ? memcpy(copy, bytes, size) : NULL;
}
