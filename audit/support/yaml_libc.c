/* What libyaml wants from a C library, beyond the string functions. Distributions build it with
 * different hardening, so some of this is linked only on some of them. */
#include <stdint.h>
#include <string.h>

#include "audit/support/module.h"
#include "base/arena.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

typedef struct {
    _Alignas(16) size_t size;
} Header;

void *malloc(size_t size)
{
    Header *header =
        size < SIZE_MAX / 2 ? arena_alloc(&module.yaml_heap, sizeof *header + size) : NULL;
    if (!header)
        return NULL;
    header->size = size;
    module.yaml_pieces++;
    return header + 1;
}

/* libyaml frees all that it took by the end of each parse, and the arena goes with the last. */
void free(void *piece)
{
    if (piece && --module.yaml_pieces == 0)
        arena_release(&module.yaml_heap);
}

void *realloc(void *piece, size_t size)
{
    void *larger = malloc(size);
    if (larger && piece) {
        size_t old_size = ((const Header *)piece - 1)->size;
        memcpy(larger, piece, old_size < size ? old_size : size);
        free(piece);
    }
    return larger;
}

char *strdup(const char *string)
{
    size_t size = strlen(string) + 1;
    char *copy = malloc(size);
    return copy ? memcpy(copy, string, size) : NULL;
}

char *__strdup(const char *string)
{
    return strdup(string);
}

void *__memmove_chk(void *to, const void *from, size_t size, size_t room)
{
    return memmove(to, from, size < room ? size : room);
}

void *__memcpy_chk(void *to, const void *from, size_t size, size_t room)
{
    return __memmove_chk(to, from, size, room);
}

void *__memset_chk(void *to, int byte, size_t size, size_t room)
{
    return memset(to, byte, size < room ? size : room);
}

uintptr_t __stack_chk_guard = 0x00000aff0d0a7e00;

/* Parsing from memory reaches no stdio, and its assertions are on arguments that we always give. */
static void unreached(void)
{
    __builtin_trap();
}

#define UNREACHED(name) \
    void unreached_##name(void) __asm__(#name) __attribute__((alias("unreached")))
UNREACHED(__assert_fail);
UNREACHED(__stack_chk_fail);
UNREACHED(ferror);
UNREACHED(fread);
UNREACHED(__fread_chk);
UNREACHED(fwrite);

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
