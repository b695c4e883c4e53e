/* What a requester's dynamic section says that it takes from CUDA. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "host/object.h"

/* What a requester takes from the library that one of its DT_NEEDED entries names. */
typedef struct {
    const char *name;
    const char *version; /* NULL if only its name says that it is this library's */
} Import;

List imports_from(Arena *arena, const Object *requester, const char *needed);

/* The imports that a library does not define. */
List imports_missing(Arena *arena, const List *imports, const Object *library);

/* The CUDA major that an object's soname and DT_NEEDED entries show, or 0. */
int object_major(const Object *object);
