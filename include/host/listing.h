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
} Listing;

/* Lists each directory once, and again only if it has changed: a notebook may install a package
 * between two imports. Within one epoch, a listing is not even checked. Start one with
 * {.arena = arena}. */
typedef struct {
    Arena *arena;
    Map by_path;
    unsigned epoch;
} Listings;

/* Never NULL: a directory that cannot be read is empty. */
const Listing *directory_list(Listings *listings, const char *path);

/* The name after `previous`, the first for NULL, and NULL after the last. */
const char *listing_next(const Listing *listing, const char *previous);
