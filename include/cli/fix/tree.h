/* Whole directories of files. No link is followed. These return false with errno set. */
#pragma once

#include <sys/stat.h>

#include "base/arena.h"
#include "base/list.h"

typedef struct {
    const char *path;
    mode_t mode;
    uint64_t size;
    uint64_t modified; /* nanoseconds */
} TreeEntry;

/* Adds a TreeEntry for all that is under a directory, each directory before what it holds. */
void tree_list(Arena *arena, const char *directory, List *entries);

bool tree_remove(const char *directory);
bool make_parents(Arena *arena, const char *path);

/* Gives a file or link a second name, or where the file system will not, a copy with its mode and
 * time. */
bool link_or_copy(Arena *arena, const char *from, const char *to);
