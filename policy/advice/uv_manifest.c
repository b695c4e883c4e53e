#include "policy/advice/uv_manifest.h"

#include "base/list.h"
#include "base/requirements.h"
#include "base/text.h"
#include "host/files.h"

/* The strings of a TOML file that lie within one line. */
static List strings_in(Arena *arena, const char *at)
{
    List strings = {0};
    while (*at) {
        if (*at == '#') {
            at = line_end(at);
            continue;
        }
        char quote = *at++;
        if (quote != '"' && quote != '\'')
            continue;
        Text string = {.arena = arena};
        for (; *at && *at != '\n' && *at != quote; at++) {
            at += quote == '"' && *at == '\\' && at[1];
            text_add_bytes(&string, at, 1);
        }
        at += *at == quote;
        list_add(arena, &strings, string.data);
    }
    return strings;
}

const char *uv_manifest_marker(Arena *arena, const char *manifest, const char *name,
                               const char *python)
{
    Text text = {.arena = arena};
    file_read(manifest, (size_t)1 << 20, &text);
    List strings = strings_in(arena, text_string(&text));
    FOR_EACH (const char, string, &strings) {
        PackageRequirement requirement;
        if (requirement_parse(arena, string, &requirement) && equal(requirement.name, name) &&
            requirement.marker && marker_holds(arena, requirement.marker, python, ""))
            return requirement.marker;
    }
    return NULL;
}
