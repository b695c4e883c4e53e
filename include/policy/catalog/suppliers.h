/* Which package a hint may name for a soname. tests/stacks installs each, and finds it there. */
#pragma once

#include "base/arena.h"
#include "base/version.h"
#include "policy/catalog/libraries.h"

typedef struct {
    const char *name;      /* NULL if none is known to ship it */
    const char *specifier; /* NULL if every version does */
} Supplier;

Supplier wheel_supplying(Arena *arena, const Library *library, Version abi, int major);
Supplier conda_package_supplying(Arena *arena, const Library *library, Version abi, int major);
