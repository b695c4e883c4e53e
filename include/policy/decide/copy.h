/* A copy of one of the catalog's libraries, and the record that one is loaded. */
#pragma once

#include "base/version.h"
#include "host/via.h"
#include "policy/catalog/libraries.h"

/* Best first. */
typedef enum {
    ORIGIN_ENV,
    ORIGIN_BUNDLE,
    ORIGIN_ACTIVE_ENV,
    ORIGIN_PREFERRED, /* a directory that `prefer` names */
    ORIGIN_SYSTEM,
} Origin;

/* Facts about a file. Those that take work to learn are in policy/copies. */
typedef struct {
    const char *path;
    const Library *library;
    Version abi; /* the number in its soname */
    Origin origin;
    Via via;
    struct CopyFile *file;
} Copy;

typedef struct {
    Copy copy;
    const char *asked_by; /* the requester's path, or NULL */
    bool picked;          /* asked for by name on purpose, and so no duplicate */
} LoadedCopy;

static inline bool copy_is_env(const Copy *copy)
{
    return copy->origin <= ORIGIN_ACTIVE_ENV;
}
