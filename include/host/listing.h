/* The names in directories, each read once. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/text.h"
#include "host/files.h"

/* The names in a directory, in no order. */
typedef struct {
    Text entries; /* one after another: a d_type, and then the name */
    FileStatus status;
    unsigned epoch;
    int error; /* 0 if it was read to its end, else -errno */
} Listing;

/* Lists each directory once, however it is spelt, and again only if it has changed: a notebook may
 * install a package between two imports. Within one epoch, a path is not even checked. Start one
 * with {.arena = arena}. */
typedef struct Listings {
    Arena *arena;
    struct Listings *keeper; /* if set, what is read belongs to that one, which lasts longer */
    Map by_inode;
    Map by_path;
    Map have_lacked; /* the directories that have lacked a file */
    unsigned epoch;
} Listings;

/* Never NULL: a directory that cannot be read is empty. */
const Listing *directory_list(Listings *listings, const char *path);

/* The same, but the path is not remembered. For a walk over many directories. */
const Listing *directory_list_in_passing(Listings *listings, const char *path);

/* The name after `previous`, the first for NULL, and NULL after the last. */
const char *listing_next(const Listing *listing, const char *previous);

/* The d_type of a name that listing_next() gave. */
static inline unsigned listed_type(const char *name)
{
    return (unsigned char)name[-1];
}

/* As file_status(), for a file that is looked for in many directories. One that has lacked a file
 * and is asked for another is listed; from then on it costs one call an epoch. */
int listed_file_status(Listings *listings, Arena *scratch, const char *path, FileStatus *status);
