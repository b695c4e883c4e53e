#include "cli/installers/pixi_files.h"

#include <string.h>

#include "base/text.h"
#include "cli/installers/manifest.h"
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
    return (PixiFiles){arena, environment, lines_of(arena, manifest), lines_of(arena, lock),
                       manifest_read(arena, manifest)};
}

/* "default" for a table of dependencies that is in no feature, and NULL for any other table. */
static const char *feature_of_table(Arena *arena, const char *line)
{
    List words = string_split(arena, line, "[].");
    for (size_t i = 0; i + 1 < words.count; i++)
        if (equal(words.items[i], "feature"))
            return words.items[i + 1];
    if (equal(line, "[project.optional-dependencies]"))
        return NULL;
    return strstr(line, "dependencies]") || equal(line, "[project]") ? "default" : NULL;
}

/* In a pyproject.toml, each extra and each group is a feature. */
static const char *list_with(const PixiFiles *files, const char *name)
{
    List lists = {0};
    list_add_all(files->arena, &lists, toml_items(files->tables, "project.optional-dependencies"));
    list_add_all(files->arena, &lists, toml_items(files->tables, "dependency-groups"));
    const char *found = NULL;
    FOR_EACH (const Toml, list, &lists)
        if (manifest_lines(files->arena, &list->items, name).count &&
            (!found || equal(list->key, files->environment)))
            found = list->key;
    return found;
}

const char *pixi_feature_with(const PixiFiles *files, const char *name)
{
    const char *feature = NULL;
    const char *found = list_with(files, name);
    FOR_EACH (const char, line, &files->manifest) {
        feature = *line == '[' ? feature_of_table(files->arena, line) : feature;
        List words = string_split(files->arena, line, " \t\"'=<>~![],;");
        if (feature && *line != '#' && list_has_string(&words, name) &&
            (!found || equal(feature, files->environment)))
            found = feature;
    }
    return found;
}

static const Toml *wheel_entry(Arena *arena, const Toml *table, const char *name)
{
    return manifest_item(arena, toml_items(table, "pypi-dependencies"), name);
}

static bool read_entry(Arena *arena, const Toml *entry, const char *name, PackageRequirement *line)
{
    const char *version = entry->text ? entry->text : toml_text(entry, "version");
    requirement_parse(
        arena, format(arena, "%s %s", name, version && !equal(version, "*") ? version : ""), line);
    line->marker = toml_text(entry, "env-markers");
    FOR_EACH (const Toml, extra, toml_items(entry, "extras"))
        list_add(arena, &line->extras, extra->text);
    FOR_EACH (const Toml, field, &entry->items)
        if (!equal(field->key, "version") && !equal(field->key, "extras") &&
            !equal(field->key, "env-markers"))
            return false;
    return true;
}

bool pixi_wheel_line(const PixiFiles *files, const char *feature, const char *name,
                     PackageRequirement *line)
{
    Arena *arena = files->arena;
    *line = (PackageRequirement){0};
    bool is_default = equal(feature, "default");
    const Toml *table = toml_find(files->tables, "tool.pixi");
    table = table ? table : files->tables;
    if (!is_default)
        table = toml_find(toml_find(table, "feature"), feature);
    FOR_EACH (const Toml, target, toml_items(table, "target"))
        if ((equal(target->key, "unix") || (target->key && after_prefix(target->key, "linux"))) &&
            wheel_entry(arena, target, name))
            return false;
    const Toml *entry = wheel_entry(arena, table, name);
    if (entry)
        return read_entry(arena, entry, name, line);
    List extra = manifest_list(arena, is_default ? NULL : files->tables, feature, NULL);
    if (manifest_lines(arena, &extra, name).count)
        return false;
    List list = manifest_list(arena, files->tables, NULL, is_default ? NULL : feature);
    List lines = manifest_lines(arena, &list, name);
    if (lines.count)
        *line = *(const PackageRequirement *)lines.items[0];
    return lines.count < 2;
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
