#include "policy/advice/pixi_files.h"

#include <string.h>

#include "base/requirements.h"
#include "base/text.h"
#include "host/files.h"

static List lines_of(Arena *arena, const char *path)
{
    Text text = {.arena = arena};
    file_read(path, (size_t)32 << 20, &text);
    return string_split(arena, text_string(&text), "\r\n");
}

PixiFiles pixi_files_read(Arena *arena, const char *manifest, const char *lock,
                          const char *environment)
{
    return (PixiFiles){arena, environment, lines_of(arena, manifest), lines_of(arena, lock)};
}

/* "default" for a table of dependencies that is in no feature, and NULL for any other table. */
static const char *feature_of_table(Arena *arena, const char *line)
{
    List words = string_split(arena, line, "[].");
    for (size_t i = 0; i + 1 < words.count; i++)
        if (equal(words.items[i], "feature"))
            return words.items[i + 1];
    return strstr(line, "dependencies]") || equal(line, "[project]") ? "default" : NULL;
}

const char *pixi_feature_with(const PixiFiles *files, const char *name)
{
    const char *feature = NULL;
    const char *found = NULL;
    FOR_EACH (const char, line, &files->manifest) {
        feature = *line == '[' ? feature_of_table(files->arena, line) : feature;
        List words = string_split(files->arena, line, " \t\"'=<>~![],;");
        if (feature && *line != '#' && list_has_string(&words, name) &&
            (!found || equal(feature, files->environment)))
            found = feature;
    }
    return found;
}

bool pixi_feature_has_only(const PixiFiles *files, const char *feature, const List *names)
{
    const char *current = NULL;
    FOR_EACH (const char, line, &files->manifest) {
        current = *line == '[' ? feature_of_table(files->arena, line) : current;
        const char *at = line;
        while (*at && strchr(" \t\"'", *at))
            at++;
        List words = string_split(files->arena, at, " \t\"'=[#");
        const char *key = words.count ? words.items[0] : "";
        if (equal(current, feature) && *key && !list_has_string(names, key))
            return false;
    }
    return true;
}

const char *pixi_feature_for_new(const PixiFiles *files)
{
    const char *environment = files->environment;
    FOR_EACH (const char, line, &files->manifest)
        if (*line == '[' && equal(feature_of_table(files->arena, line), environment))
            return environment;
    return "default";
}

bool pixi_has_wheel(const PixiFiles *files, const char *wheel, const char *specifiers)
{
    const char *name = NULL;
    FOR_EACH (const char, line, &files->lock) {
        const char *version = after_prefix(line, "  version: ");
        if (version && equal(name, wheel) &&
            specifiers_allow(files->arena, specifiers ? specifiers : "", version))
            return true;
        name = after_prefix(line, "  name: ");
    }
    return false;
}
