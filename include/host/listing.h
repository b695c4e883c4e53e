/* The names in directories, each read once. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/text.h"
#include "host/files.h"

/* The names in a directory, in no order, packed one after another. */
typedef struct {
    Text names;
    Text types; /* a d_type for each name */
    FileStatus status;
    unsigned epoch;
    bool is_whole; /* it was read to its end, or is known not to exist */
} Listing;

/* Lists each directory once, and again only if it has changed: a notebook may install a package
 * between two imports. Within one epoch, a listing is not even checked. Start one with
 * {.arena = arena}. */
typedef struct {
    Arena *arena;
    Map by_path;
    Map have_lacked; /* the directories that have lacked a file */
    unsigned epoch;
} Listings;

/* Never NULL: a directory that cannot be read is empty. */
const Listing *directory_list(Listings *listings, const char *path);

/* The name after `previous`, the first for NULL, and NULL after the last. */
const char *listing_next(const Listing *listing, const char *previous);

/* As file_status(), for a file that is looked for in many directories. One that has lacked a file
 * and is asked for another is listed; from then on it costs one call an epoch. */
int listed_file_status(Listings *listings, Arena *scratch, const char *path, FileStatus *status);
