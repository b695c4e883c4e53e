/* Reads file, package and symbol names against the catalog. */
#pragma once

#include "base/arena.h"
#include "base/version.h"
#include "policy/catalog/libraries.h"

const Library *catalog_find(const char *stem);

typedef enum {
    NAME_UNVERSIONED,  /* libcudart.so */
    NAME_SONAME,       /* libcudart.so.12 */
    NAME_FULL_VERSION, /* libcudart.so.12.8.90 */
    NAME_RENAMED,      /* libcudart-9335f6a2.so.12, libcudart.9335f6a2.so.12 */
} NameKind;

typedef struct {
    const Library *library; /* NULL if the name is not the catalog's */
    NameKind kind;
    Version number; /* all that follows .so */
    Version abi;    /* as much of that as the soname has */
} LibraryName;

/* Looks at the last component only. */
LibraryName catalog_parse(const char *path);

/* The stem, or for a row that stands for many names, the file's own. */
const char *library_name(Arena *arena, const Library *library, const char *path);
const char *library_soname(Arena *arena, const Library *library, Version abi);
bool same_family(const Library *a, const Library *b);

/* The CUDA major of a library whose soname is numbered after it, else 0. */
int soname_certain_major(const Library *library, Version abi);

/* That, or else the only major known to have this soname, or 0. */
int soname_major(const Library *library, Version abi);

/* False only if that major is known not to have this soname. */
bool soname_occurs_in(const Library *library, Version abi, int major);

/* Whether two libraries of a family, with these sonames, can come from one install. */
bool sonames_go_together(const Library *a, Version a_abi, const Library *b, Version b_abi);

/* The PyPI package for a CUDA major, or NULL. For 0, the name with no suffix. */
const char *library_wheel(Arena *arena, const Library *library, int major);

/* Whether a symbol is named as the library's are, and no other library's more so. */
bool library_claims_symbol(const Library *library, const char *symbol);
