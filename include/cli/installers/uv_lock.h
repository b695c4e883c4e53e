/* What a uv.lock says: which packages it holds, and which of the project's lists brings each. */
#pragma once

#include "base/arena.h"
#include "base/list.h"

typedef struct {
    const char *name;
    const char *version;
    const char *index;     /* NULL if it is from none */
    const char *source;    /* else its path, relative to the lock, or its URL */
    const char *directory; /* relative to the lock, for the project's own packages; else NULL */
    bool has_wheels;
    List needs; /* of LockedNeed */
} LockedPackage;

typedef struct {
    const LockedPackage *from;
    const char *name;
    const char *version; /* only where the lock holds more than one; else NULL */
    List wanted_extras;
    /* The list that it is in. Both are NULL for the main one. */
    const char *extra;
    const char *group;
} LockedNeed;

typedef struct {
    Arena *arena;
    List packages;
    const List *conflicts; /* of Toml: sets of lists that are never installed together */
} UvLock;

UvLock uv_lock_read(Arena *arena, const char *path);

/* The first of that name whose version the specifiers allow, or NULL. They may be NULL. */
const LockedPackage *uv_lock_find(const UvLock *lock, const char *name, const char *specifiers);

/* Every LockedNeed of the project's own packages, those of main lists first. */
List uv_lock_direct_needs(const UvLock *lock);

/* The pyproject.toml of one of the project's own packages, given the workspace's; else NULL. */
const char *uv_lock_manifest(Arena *arena, const char *top, const LockedPackage *package);

/* Whether the need's list is one of those that rule each other out, and so are solved apart. */
bool uv_lock_sets_apart(const UvLock *lock, const LockedNeed *need);

/* Whether the need leads to a package, other than through those that have one of these names. */
bool uv_lock_leads_to(const UvLock *lock, const LockedNeed *need, const LockedPackage *package,
                      const List *not_through);
