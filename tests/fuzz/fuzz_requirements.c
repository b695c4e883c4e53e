/* The first line is a requirement, and the rest a version. */
#include <string.h>

#include "base/requirements.h"
#include "base/text.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    Arena arena = {0};
    const char *text = string_slice(&arena, (const char *)bytes, size);
    const char *line = string_slice(&arena, text, strcspn(text, "\n"));
    const char *version = text + strlen(line) + (text[strlen(line)] != 0);

    PackageRequirement requirement;
    if (requirement_parse(&arena, line, &requirement)) {
        specifiers_allow(&arena, requirement.specifiers, version);
        marker_holds(&arena, requirement.marker, version, "cuda");
    }
    if (requirement_parse_conda(&arena, line, &requirement)) {
        specifiers_allow(&arena, requirement.specifiers, version);
        pattern_matches(requirement.build ? requirement.build : "*", version);
    }
    if (release_compare(line, version) != -release_compare(version, line))
        __builtin_trap();
    arena_release(&arena);
    return 0;
}
