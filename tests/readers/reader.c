/* Prints what the readers make of each line of input, whose fields are parted by tabs. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/requirements.h"
#include "base/text.h"
#include "cli/binaries/embedded.h"
#include "cli/binaries/gpu_code.h"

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
