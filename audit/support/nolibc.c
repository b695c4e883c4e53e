/* The string functions that the module, libyaml and the compiler call. The module has no libc: one
 * costs half as much again at start-up, and hides the program's heap from valgrind. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

/* Eight bytes at any address, of any type. */
typedef uint64_t __attribute__((aligned(1), may_alias)) Word;
#define ONES UINT64_C(0x0101010101010101)

void *memmove(void *to, const void *from, size_t size)
{
    unsigned char *out = to;
    const unsigned char *in = from;
    if ((uintptr_t)out - (uintptr_t)in < size) {
        while (size--)
            out[size] = in[size];
        return to;
    }
    for (; size >= sizeof(Word); size -= sizeof(Word), out += sizeof(Word), in += sizeof(Word))
        *(Word *)out = *(const Word *)in;
    while (size--)
        *out++ = *in++;
    return to;
}

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    return memmove(to, from, size);
}

void *memset(void *to, int byte, size_t size)
{
    unsigned char *out = to;
    for (; size >= sizeof(Word); size -= sizeof(Word), out += sizeof(Word))
        *(Word *)out = ONES * (unsigned char)byte;
    while (size--)
        *out++ = (unsigned char)byte;
    return to;
}

int memcmp(const void *a, const void *b, size_t size)
{
    const unsigned char *left = a;
    const unsigned char *right = b;
    for (; size; size--, left++, right++)
        if (*left != *right)
            return *left - *right;
    return 0;
}

void *(memchr)(const void *bytes, int byte, size_t size)
{
    for (const unsigned char *at = bytes; size; size--, at++)
        if (*at == (unsigned char)byte)
            return (void *)at;
    return NULL;
}

size_t strnlen(const char *string, size_t limit)
{
    size_t length = 0;
    while (length < limit && string[length])
        length++;
    return length;
}

size_t strlen(const char *string)
{
    const char *end = string;
    for (; (uintptr_t)end % sizeof(Word); end++)
        if (!*end)
            return (size_t)(end - string);
    /* An aligned word lies within one page. This is true of a word that holds a zero byte. */
    for (Word word; word = *(const Word *)end, !((word - ONES) & ~word & ONES << 7);)
        end += sizeof(Word);
    while (*end)
        end++;
    return (size_t)(end - string);
}

int strncmp(const char *a, const char *b, size_t limit)
{
    for (; limit && *a && *a == *b; limit--) {
        a++;
        b++;
    }
    return limit ? (unsigned char)*a - (unsigned char)*b : 0;
}

int strcmp(const char *a, const char *b)
{
    return strncmp(a, b, SIZE_MAX);
}

char *(strchr)(const char *string, int c)
{
    for (; *string != (char)c; string++)
        if (!*string)
            return NULL;
    return (char *)string;
}

char *(strrchr)(const char *string, int c)
{
    const char *last = NULL;
    do
        if (*string == (char)c)
            last = string;
    while (*string++);
    return (char *)last;
}

char *(strstr)(const char *string, const char *part)
{
    size_t length = strlen(part);
    for (; strncmp(string, part, length) != 0; string++)
        if (!*string)
            return NULL;
    return (char *)string;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
