/* How much static thread-local storage the start-up libraries need, counted as they are mapped.
 *
 * Under an auditor glibc lays that storage out before it has seen a library. Each is then served
 * from a small reserve meant for dlopen, if one of its relocations, or another object's, asks for
 * that. DF_STATIC_TLS cannot be relied on to tell: linkers for aarch64 do not set it. */
#pragma once

#include "audit/glibc/image.h"
#include "audit/glibc/start.h"
#include "base/list.h"

typedef enum {
    NEED_NONE,
    NEED_OPTIONAL,
    NEED_REQUIRED,
} TlsNeed;

/* One object's thread-local storage. */
typedef struct {
    const struct link_map *map;
    size_t size; /* 0 for the program's, which is laid out already */
    size_t alignment;
    bool of_allocator;
    bool of_profiler; /* counted as required, though it has no static relocation yet */
    TlsNeed need;
} TlsBlock;

/* Zeroed, it is ready for the program, which comes first. */
typedef struct {
    size_t required;        /* bytes without which a relocation fails */
    size_t optional;        /* bytes that TLS descriptors take if they can */
    size_t library_count;   /* those with TLS of any model */
    size_t most_alignment;  /* of the area that glibc has laid out */
    const char *misaligned; /* a library that needs more */
    List blocks;
    List references; /* to symbols that nothing has defined yet */
    List wrappers;   /* objects that define malloc and have no TLS of their own */
} Demand;

/* Counts one more object. True if it is an allocator that has to be relaxed, as which it has been
 * counted. */
bool demand_add(Demand *demand, const Start *start, const Image *image);
