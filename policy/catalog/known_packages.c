#include "policy/catalog/known_packages.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "policy/catalog/names.h"

static const KnownPackage packages[] = {
    {"torch", "torch/lib", PACKAGE_GLOBAL_RUNTIME},
    {"cuda-quantum*", "", PACKAGE_OPENS_LIBRARIES},
    {"cuda-pathfinder", "", PACKAGE_OPENS_FOR_OTHERS},
};

/* The first row that fits counts. */
static const struct {
    char front[8];
    int since; /* the number in its soname */
    char part[16];
} first_parts[] = {
    {"cudnn", 9, "cudnn_graph"},
    {"cudnn", 8, "cudnn_ops_infer"},
};

const KnownPackage *known_package_at(size_t index)
{
    return index < COUNT_OF(packages) ? &packages[index] : NULL;
}

static bool matches(const char *pattern, const char *name)
{
    return ends_with(pattern, "*") ? strncmp(pattern, name, strlen(pattern) - 1) == 0
                                   : equal(pattern, name);
}

bool package_has_trait(const char *name, PackageTrait trait)
{
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        if (packages[i].traits & trait && matches(packages[i].name, name))
            return true;
    return false;
}

const Library *first_part_of(const Library *front, Version abi)
{
    for (size_t i = 0; i < COUNT_OF(first_parts); i++)
        if (equal(first_parts[i].front, front->stem) && abi.parts[0] >= first_parts[i].since)
            return catalog_find(first_parts[i].part);
    return NULL;
}
