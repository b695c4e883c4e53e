/* What a uv.lock says: which packages it holds, and which of the project's lists brings each. uv
 * writes the file in one fixed layout, so it is read by lines. */
#pragma once

#include "base/arena.h"
#include "base/list.h"

typedef struct {
    const char *name;
    const char *version;
    const char *index;     /* NULL if it is from none */
    const char *directory; /* relative to the lock, for the project's own packages; else NULL */
    List needs;            /* of LockedNeed */
    List declared;         /* of DeclaredNeed, for the project's own packages */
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

/* A line of the manifest. */
typedef struct {
    const char *name;
    const char *group;
    const char *marker; /* it also names the extra, if the line is in one */
    bool has_specifiers;
} DeclaredNeed;

typedef struct {
    Arena *arena;
    List packages;
    const char *conflicts; /* the lines that name the lists which are never installed together */
} UvLock;

UvLock uv_lock_read(Arena *arena, const char *path);

/* The first of that name whose version the specifiers allow, or NULL. They may be NULL. */
const LockedPackage *uv_lock_find(const UvLock *lock, const char *name, const char *specifiers);

/* Every LockedNeed of the project's own packages, those of main lists first. */
List uv_lock_direct_needs(const UvLock *lock);

/* The line behind one of those that applies to this Python. Its name is NULL if there is none, and
 * its marker if that names only the extra. */
DeclaredNeed uv_lock_declaration(const UvLock *lock, const LockedNeed *need, const char *python);

/* Whether the need's list is one of those that rule each other out, and so are solved apart. */
bool uv_lock_sets_apart(const UvLock *lock, const LockedNeed *need);

/* Whether the need leads to a package, other than through those that have one of these names. */
bool uv_lock_leads_to(const UvLock *lock, const LockedNeed *need, const LockedPackage *package,
                      const List *not_through);
