#include "policy/catalog/suppliers.h"

#include "base/text.h"
#include "policy/catalog/names.h"

/* `abi` is the number in the soname; for the toolkit's libraries the catalog has it. What is not
 * here is not served by PyPI, or has not been confirmed. */
#define TOOLKIT (-1)
// clang-format off
static const struct {
    char family[16]; /* or stem */
    int abi;
    int first_major, last_major;
    char specifier[12];
    bool in_conda;
} wheels[] = {
    {"cudart", TOOLKIT, 11, 13, "", true},
    {"nvrtc", TOOLKIT, 11, 13, "", true},
    {"cublas", TOOLKIT, 11, 13, "", true},
    {"cufft", TOOLKIT, 11, 13, "", true},
    {"curand", TOOLKIT, 11, 13, "", true},
    {"cusolver", TOOLKIT, 11, 13, "", true},
    {"cusparse", TOOLKIT, 11, 13, "", true},
    {"cupti", TOOLKIT, 11, 13, "", true},
    {"nvJitLink", TOOLKIT, 12, 13, "", true},
    {"cufile", TOOLKIT, 12, 13, "", true},
    {"nvvm", TOOLKIT, 13, 13, "", false},
    {"nvjpeg", TOOLKIT, 11, 13, "", false},
    {"npp", TOOLKIT, 11, 13, "", false},
    {"nvfatbin", TOOLKIT, 12, 13, "", false},
    {"nvToolsExt", TOOLKIT, 11, 12, "<12.9", false},
    {"cudnn", 9, 11, 13, "==9.*", true},
    {"cudnn", 8, 11, 12, "==8.*", true},
    {"nccl", 2, 11, 13, "", true},
    {"nvshmem_host", 3, 12, 13, "", false},
    {"cusparseLt", 0, 12, 13, "==0.*", false},
    {"cutensor", 2, 12, 13, "==2.*", false},
    {"cudss", 0, 12, 13, "==0.*", false},
    {"nvcomp", 5, 12, 13, "==5.*", false},
};
// clang-format on

static size_t row_for(const Library *library, Version abi, int major)
{
    const char *family = library->family[0] ? library->family : library->stem;
    size_t row = 0;
    for (; row < COUNT_OF(wheels); row++) {
        bool has_soname =
            !abi.count || (wheels[row].abi == TOOLKIT ? soname_occurs_in(library, abi, major)
                                                      : wheels[row].abi == abi.parts[0]);
        if (equal(wheels[row].family, family) && has_soname && major >= wheels[row].first_major &&
            major <= wheels[row].last_major)
            break;
    }
    return row;
}

/* A few sonames carry the minor release, or did in CUDA 11. */
static const char *specifier_for(Arena *arena, const Library *library, Version abi, size_t row)
{
    if (abi.count == 2 && (library->traits & TRAIT_PER_MINOR || equal(library->stem, "cupti")))
        return format(arena, "==%d.%d.*", abi.parts[0], abi.parts[1]);
    return abi.count && wheels[row].specifier[0] ? wheels[row].specifier : NULL;
}

Supplier wheel_supplying(Arena *arena, const Library *library, Version abi, int major)
{
    size_t row = row_for(library, abi, major);
    if (row == COUNT_OF(wheels))
        return (Supplier){0};
    return (Supplier){library_wheel(arena, library, major),
                      specifier_for(arena, library, abi, row)};
}

Supplier conda_package_supplying(Arena *arena, const Library *library, Version abi, int major)
{
    size_t row = row_for(library, abi, major);
    if (row == COUNT_OF(wheels) || !wheels[row].in_conda)
        return (Supplier){0};
    /* Up to CUDA 11 one package held the whole toolkit. */
    if (major == 11 && library->traits & TRAIT_TOOLKIT)
        return (Supplier){"cudatoolkit"};
    return (Supplier){library->conda, specifier_for(arena, library, abi, row)};
}
