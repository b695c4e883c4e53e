/* What we know of particular packages. A new fact is one row. */
#pragma once

#include <stddef.h>

#include "base/version.h"
#include "policy/catalog/libraries.h"

typedef enum {
    /* It opens its wheels' libraries by path before anything needs them. */
    PACKAGE_OPENS_LIBRARIES = 1 << 0,
    /* So does any package that requires it. */
    PACKAGE_OPENS_FOR_OTHERS = 1 << 1,
    /* It opens its cudart with RTLD_GLOBAL as it is imported. */
    PACKAGE_GLOBAL_RUNTIME = 1 << 15,
} PackageTrait;

typedef struct {
    char name[24];      /* ends in * to stand for every name that starts so */
    char directory[16]; /* in a site-packages, where it carries libraries under their own names */
    unsigned traits;
} KnownPackage;

const KnownPackage *known_package_at(size_t index); /* NULL past the end */
bool package_has_trait(const char *name, PackageTrait trait);

/* The part that a front library opens as it starts, and aborts without; or NULL. */
const Library *first_part_of(const Library *front, Version abi);
