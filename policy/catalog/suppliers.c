#include "policy/catalog/suppliers.h"

#include "base/text.h"
#include "policy/catalog/names.h"

#define ANY_MAJOR 11, 13

/* `abi` is the number in the soname. It is -1 for those of the toolkit, whose sonames are in the
 * catalog. The rest of the catalog is not served by PyPI, or has not been confirmed. */
static const struct {
    char family[16]; /* or stem */
    int abi;
    int first_major, last_major;
    char specifier[12];
} wheels[] = {
    {"cudart", -1, ANY_MAJOR, ""},       {"nvrtc", -1, ANY_MAJOR, ""},
    {"cublas", -1, ANY_MAJOR, ""},       {"cufft", -1, ANY_MAJOR, ""},
    {"curand", -1, ANY_MAJOR, ""},       {"cusolver", -1, ANY_MAJOR, ""},
    {"cusparse", -1, ANY_MAJOR, ""},     {"cupti", -1, ANY_MAJOR, ""},
    {"nvjpeg", -1, ANY_MAJOR, ""},       {"npp", -1, ANY_MAJOR, ""},
    {"nvJitLink", -1, 12, 13, ""},       {"nvfatbin", -1, 12, 13, ""},
    {"cufile", -1, 12, 13, ""},          {"nvvm", -1, 12, 13, ""},
    {"nvToolsExt", -1, 11, 12, "<12.9"}, {"cudnn", 8, 11, 12, "==8.*"},
    {"cudnn", 9, ANY_MAJOR, "==9.*"},    {"nccl", 2, ANY_MAJOR, ""},
    {"nvshmem_host", 3, 12, 13, ""},     {"cusparseLt", 0, 12, 13, "==0.*"},
    {"cutensor", 2, 12, 13, "==2.*"},    {"cudss", 0, 12, 13, "==0.*"},
    {"nvcomp", 5, 12, 13, "==5.*"},
};

static size_t row_for(const Library *library, Version abi, int major)
{
    const char *family = library->family[0] ? library->family : library->stem;
    size_t row = 0;
    for (; row < COUNT_OF(wheels); row++) {
        bool has_soname = !abi.count || (wheels[row].abi < 0 ? soname_occurs_in(library, abi, major)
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
    if (row == COUNT_OF(wheels))
        return (Supplier){0};
    /* Up to CUDA 11 one package held the whole toolkit. */
    if (major == 11 && library->traits & TRAIT_TOOLKIT)
        return (Supplier){"cudatoolkit"};
    return (Supplier){library->conda, specifier_for(arena, library, abi, row)};
}
