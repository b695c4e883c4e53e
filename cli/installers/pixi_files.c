#include "cli/installers/pixi_files.h"

#include <string.h>

#include "base/text.h"
#include "cli/installers/manifest.h"

typedef struct {
    const char *feature;
    const char *name;
} Listed;

static void add_listed(PixiFiles *files, const char *feature, const char *name)
{
    if (name)
        list_add(files->arena, &files->listed,
                 ARENA_COPY(files->arena,
                            (Listed){feature, package_name(files->arena, name, strlen(name))}));
}

static void add_lines(PixiFiles *files, const char *feature, const List *lines)
{
    PackageRequirement line;
    FOR_EACH (const Toml, item, lines)
        if (item->text && requirement_parse(files->arena, item->text, &line))
            add_listed(files, feature, line.name);
}

static void add_tables(PixiFiles *files, const char *feature, const Toml *tables)
{
    FOR_EACH (const Toml, table, toml_items(tables, ""))
        if (table->key && ends_with(table->key, "dependencies"))
            FOR_EACH (const Toml, entry, &table->items)
                add_listed(files, feature, entry->key);
    FOR_EACH (const Toml, target, toml_items(tables, "target"))
        add_tables(files, feature, target);
}

PixiFiles pixi_files_read(Arena *arena, const char *manifest, const char *environment)
{
    PixiFiles files = {arena, environment, toml_read(arena, manifest)};
    files.own =
        toml_find(files.tables, "tool.pixi") ? toml_find(files.tables, "tool.pixi") : files.tables;
    /* In a pyproject.toml, each extra and each group is a feature. */
    FOR_EACH (const Toml, list, toml_items(files.tables, "project.optional-dependencies"))
        add_lines(&files, list->key, &list->items);
    FOR_EACH (const Toml, list, toml_items(files.tables, "dependency-groups"))
        add_lines(&files, list->key, &list->items);
    add_lines(&files, "default", toml_items(files.tables, "project.dependencies"));
    add_tables(&files, "default", files.own);
    FOR_EACH (const Toml, feature, toml_items(files.own, "feature"))
        add_tables(&files, feature->key, feature);
    return files;
}

const char *pixi_feature_with(const PixiFiles *files, const char *name)
{
    const char *found = NULL;
    name = package_name(files->arena, name, strlen(name));
    FOR_EACH (const Listed, listed, &files->listed)
        if (equal(listed->name, name) && (!found || equal(listed->feature, files->environment)))
            found = listed->feature;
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
    const Toml *table =
        is_default ? files->own : toml_find(toml_find(files->own, "feature"), feature);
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
    FOR_EACH (const Listed, listed, &files->listed)
        if (equal(listed->feature, feature) && !list_has_string(names, listed->name))
            return false;
    FOR_EACH (const Toml, table, toml_items(toml_find(files->own, "feature"), feature))
        if (table->key && !ends_with(table->key, "dependencies") && !equal(table->key, "target"))
            return false;
    return true;
}

const char *pixi_feature_for_new(const PixiFiles *files)
{
    return toml_find(toml_find(files->own, "feature"), files->environment) ? files->environment
                                                                           : "default";
}
