/* Prints what the readers make of each line of input, whose fields are parted by tabs. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/list.h"
#include "base/requirements.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/binaries/embedded.h"
#include "cli/binaries/gpu_code.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/catalog/suppliers.h"

static void print_requirement(Arena *arena, const char *line, bool is_conda)
{
    PackageRequirement found;
    if (!(is_conda ? requirement_parse_conda : requirement_parse)(arena, line, &found)) {
        printf("invalid");
        return;
    }
    printf("%s\t", found.name);
    FOR_EACH (const char, extra, &found.extras)
        printf("%s ", extra);
    const char *last = is_conda ? found.build : found.marker;
    printf("\t%s\t%s", found.specifiers, last ? last : "");
}

/* Each package that a hint can name for a CUDA major, with a soname that it is named for. */
static void print_suppliers(Arena *arena, bool of_conda, int major)
{
    const Library *library;
    for (size_t i = 0; (library = catalog_at(i)); i++) {
        const char *number = library->sonames[major - FIRST_MAJOR];
        Version known = version_read(&number);
        for (int own = 0; own < (library->traits & TRAIT_TOOLKIT ? known.count > 0 : 12); own++) {
            Version abi = library->traits & TRAIT_TOOLKIT ? known : (Version){{own}, 1};
            Supplier supplier =
                (of_conda ? conda_package_supplying : wheel_supplying)(arena, library, abi, major);
            if (supplier.name)
                printf("%s%s:%s ", supplier.name, supplier.specifier ? supplier.specifier : "",
                       library_soname(arena, library, abi));
        }
    }
}

static void print_file(Arena *arena, const char *question, const char *path)
{
    Sections sections;
    int fd = open(path, O_RDONLY);
    sections_read(fd, &sections);
    if (equal(question, "gpu")) {
        GpuCode code = gpu_code_read(arena, &sections.gpu_code);
        FOR_EACH (const GpuTarget, target, &code.targets)
            printf("%s:%d:%zu ", gpu_target_text(arena, target), target->ptx_version,
                   target->images);
        printf("%s", code.is_damaged ? "damaged" : "");
    } else if (equal(question, "names")) {
        List names = embedded_library_names(arena, &sections);
        FOR_EACH (const char, name, &names)
            printf("%s ", name);
    } else if (embedded_has_runtime(&sections)) {
        const char *version = version_text(arena, embedded_runtime_version(&sections));
        printf("%s", version ? version : "unknown");
    }
    close(fd);
}

int main(void)
{
    char line[8192];
    for (Arena arena = {0}; fgets(line, sizeof line, stdin); arena_release(&arena)) {
        line[strcspn(line, "\n")] = 0;
        List fields = string_split(&arena, line, "\t");
        const char **field = (const char **)fields.items;
        if (equal(field[0], "requirement") || equal(field[0], "conda"))
            print_requirement(&arena, field[1], equal(field[0], "conda"));
        else if (equal(field[0], "suppliers"))
            print_suppliers(&arena, equal(field[1], "conda"), read_number(&field[2]));
        else if (equal(field[0], "meet"))
            printf("%d", specifiers_meet(&arena, field[1], field[2]));
        else if (equal(field[0], "valid"))
            printf("%d", release_is_valid(field[1]));
        else if (equal(field[0], "compare"))
            printf("%d", release_compare(field[1], field[2]));
        else if (equal(field[0], "allows"))
            printf("%d", specifiers_allow(&arena, field[1], field[2]));
        else if (equal(field[0], "build"))
            printf("%d", pattern_matches(field[1], field[2]));
        else if (equal(field[0], "marker"))
            printf("%d", marker_holds(&arena, field[1], field[2], field[3]));
        else
            print_file(&arena, field[0], field[1]);
        printf("\n");
    }
    return 0;
}
