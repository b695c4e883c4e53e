#include "cli/subject/inventory.h"

#include <errno.h>
#include <string.h>

#include "base/path.h"
#include "base/sys.h"
#include "base/text.h"
#include "host/files.h"
#include "host/links.h"

enum {
    MOST_HEADER_BYTES = 256 << 10,
    MOST_RECORD_BYTES = 64 << 20,
};

typedef struct {
    Inventory *inventory;
    Arena *arena;
    Arena scratch; /* for one package */
    Text content;  /* of the file in hand */
    const char *python;
    List with_extras; /* the dependencies that apply, and ask for extras */
} Reader;

static void add_to_group(Arena *arena, Map *groups, const char *key, const void *item)
{
    List *group = map_get(groups, key);
    if (!group && (group = ARENA_NEW(arena, List)))
        map_put(arena, groups, key, group);
    if (group && !(group->count && group->items[group->count - 1] == item))
        list_add(arena, group, item);
}

static int read_content(Reader *reader, const char *path, size_t limit)
{
    text_cut(&reader->content, 0);
    return file_read(path, limit, &reader->content);
}

/* Of a package's files only libraries and programs are kept. */
static void add_file(Reader *reader, const Installed *owner, const char *start, const char *end)
{
    bool has_dot = false;
    bool is_library = false;
    for (const char *at = end; at > start && at[-1] != '/'; at--) {
        has_dot |= at[-1] == '.';
        is_library |= at[-1] == '.' && at + 2 <= end && at[0] == 's' && at[1] == 'o' &&
                      (at + 2 == end || at[2] == '.');
    }
    if (!is_library && (has_dot || start == end))
        return;
    const char *name = string_slice(&reader->scratch, start, (size_t)(end - start));
    if (!is_library && !strstr(name, "bin/"))
        return;
    const char *path = path_tidy(&reader->scratch, path_join(&reader->scratch, owner->home, name));
    Inventory *inventory = reader->inventory;
    if (!map_get(&inventory->owners, path)) {
        path = string_copy(reader->arena, path);
        list_add(reader->arena, &inventory->files, path);
    }
    add_to_group(reader->arena, &inventory->owners, path, owner);
}

static void add_dependency(Reader *reader, Installed *from, PackageRequirement requirement,
                           const char *extra)
{
    Dependency *dependency = ARENA_NEW(reader->arena, Dependency);
    if (!dependency)
        return;
    *dependency = (Dependency){requirement, from, extra};
    list_add(reader->arena, &from->dependencies, dependency);
    add_to_group(reader->arena, &reader->inventory->dependents, requirement.name, dependency);
    if (!extra && requirement.extras.count)
        list_add(reader->arena, &reader->with_extras, dependency);
}

/* The first extra that a marker names, or NULL. */
static const char *extra_in(Arena *arena, const char *marker)
{
    const char *at = marker ? strstr(marker, "extra") : NULL;
    while (at && *at && *at != '"' && *at != '\'')
        at++;
    const char *end = at && *at ? strchr(at + 1, *at) : NULL;
    return end ? package_name(arena, at + 1, (size_t)(end - at - 1)) : NULL;
}

static void read_requirement(Reader *reader, Installed *installed, const char *line)
{
    PackageRequirement requirement;
    if (!requirement_parse(reader->arena, line, &requirement)) {
        installed->damage = "a Requires-Dist line is not understood";
        return;
    }
    if (marker_holds(&reader->scratch, requirement.marker, reader->python, "")) {
        add_dependency(reader, installed, requirement, NULL);
        return;
    }
    const char *extra = extra_in(reader->arena, requirement.marker);
    if (extra && marker_holds(&reader->scratch, requirement.marker, reader->python, extra))
        add_dependency(reader, installed, requirement, extra);
}

static void read_metadata(Reader *reader, Installed *installed)
{
    const char *path = path_join(&reader->scratch, installed->package.metadata, "METADATA");
    int error = read_content(reader, path, MOST_HEADER_BYTES);
    const char *text = text_string(&reader->content);
    List requirements = metadata_values(&reader->scratch, text, "Requires-Dist:");
    FOR_EACH (const char, line, &requirements)
        read_requirement(reader, installed, line);
    if (!metadata_values(&reader->scratch, text, "Name:").count && error != -ENOENT)
        installed->damage =
            error && error != -EFBIG ? sys_error_text(error) : "its METADATA has no Name";
}

static void read_wheel(Reader *reader, Installed *installed)
{
    const char *directory = installed->package.metadata;
    /* conda's own record has the dependencies of what conda installed, under conda's names. */
    read_content(reader, path_join(&reader->scratch, directory, "INSTALLER"), 16);
    if (!after_prefix(text_string(&reader->content), "conda"))
        read_metadata(reader, installed);
    read_content(reader, path_join(&reader->scratch, directory, "RECORD"), MOST_RECORD_BYTES);
    for (const char *line = text_string(&reader->content), *end; *line; line = end + !!*end) {
        end = line_end(line);
        const char *comma = memchr(line, ',', (size_t)(end - line));
        add_file(reader, installed, line, comma ? comma : end);
    }
}

/* Where the strings of a JSON array begin. No other key in conda's records ends like these. */
static const char *array_at(const char *json, const char *quoted_key)
{
    const char *at = strstr(json, quoted_key);
    for (at = at ? at + strlen(quoted_key) : ""; *at && strchr(": \r\n\t", *at);)
        at++;
    return *at == '[' ? at + 1 : "";
}

/* Steps past the array's next string, and returns where it starts; the cursor is then after its
 * closing quote. NULL at the end. */
static const char *next_string(const char **cursor)
{
    const char *at = *cursor;
    while (*at && *at != '"' && *at != ']')
        at++;
    const char *end = *at == '"' ? strchr(at + 1, '"') : NULL;
    *cursor = end ? end + 1 : "";
    return end ? at + 1 : NULL;
}

/* Some writers of JSON spell < and > as escapes. */
static const char *unescaped(Arena *arena, const char *start, const char *end)
{
    Text text = {.arena = arena};
    for (const char *at = start; at < end; at++) {
        const char *sign = after_prefix(at, "\\u003c")   ? "<"
                           : after_prefix(at, "\\u003e") ? ">"
                                                         : at;
        text_add_bytes(&text, sign, 1);
        at += sign == at ? 0 : strlen("u003c");
    }
    return text_string(&text);
}

static void read_conda_package(Reader *reader, Installed *installed)
{
    const char *build = strrchr(installed->package.metadata, '-') + 1;
    installed->build = string_slice(reader->arena, build, strlen(build) - strlen(".json"));
    int error = read_content(reader, installed->package.metadata, MOST_RECORD_BYTES);
    const char *json = text_string(&reader->content);
    if (error || !strchr(json, '{') || !strrchr(json, '}'))
        installed->damage = error ? sys_error_text(error) : "its record is not JSON";

    const char *cursor = array_at(json, "\"depends\"");
    for (const char *item; (item = next_string(&cursor));) {
        PackageRequirement requirement;
        if (requirement_parse_conda(reader->arena, unescaped(&reader->scratch, item, cursor - 1),
                                    &requirement))
            add_dependency(reader, installed, requirement, NULL);
    }
    cursor = array_at(json, "\"files\"");
    for (const char *item; (item = next_string(&cursor));)
        add_file(reader, installed, item, cursor - 1);
}

static void read_packages(Reader *reader, Machine *machine, const char *home, bool is_conda)
{
    Inventory *inventory = reader->inventory;
    Map *by_name = is_conda ? &inventory->conda_packages : &inventory->wheels;
    const char *directory = is_conda ? path_join(reader->arena, home, "conda-meta") : home;
    List packages = packages_in(machine, reader->arena, directory, "");
    FOR_EACH (const Package, package, &packages) {
        if (ends_with(package->metadata, ".json") != is_conda || map_get(by_name, package->name))
            continue;
        Installed *installed = ARENA_NEW(reader->arena, Installed);
        if (!installed)
            return;
        *installed = (Installed){.package = *package, .home = home};
        map_put(reader->arena, by_name, package->name, installed);
        list_add(reader->arena, &inventory->packages, installed);
        (is_conda ? read_conda_package : read_wheel)(reader, installed);
        arena_reset(&reader->scratch);
    }
}

static void follow_extras(Reader *reader)
{
    for (size_t i = 0; i < reader->with_extras.count; i++) {
        const Dependency *asking = reader->with_extras.items[i];
        const Installed *target = inventory_target(reader->inventory, asking);
        if (!target)
            continue;
        FOR_EACH (const char, extra, &asking->requirement.extras)
            FOR_EACH (Dependency, dependency, &target->dependencies)
                if (dependency->extra &&
                    marker_holds(&reader->scratch, dependency->requirement.marker, reader->python,
                                 extra)) {
                    dependency->extra = NULL;
                    list_add(reader->arena, &reader->with_extras, dependency);
                }
        arena_reset(&reader->scratch);
    }
}

Inventory inventory_read(Target *target)
{
    Arena *arena = target->arena;
    Machine *machine = &target->context.machine;
    const Environment *environment = &target->context.environment;
    /* A file that was named may lie in a site that is not its Python's. */
    List roots = {0};
    list_add_all(arena, &roots, &environment->roots);
    const char *named = target->file ? target->file : path_join(arena, target->path, "file");
    Root site = {ROOT_SITE, site_around(arena, named)};
    list_add(arena, &roots, site.path ? &site : NULL);
    Inventory inventory = {0};
    Arena buffer = {0};
    Reader reader = {.inventory = &inventory,
                     .arena = arena,
                     .content = {.arena = &buffer},
                     .python = environment_python_version(arena, environment)};
    FOR_EACH (const Root, root, &roots)
        if (root->kind == ROOT_PREFIX)
            read_packages(&reader, machine, root->path, true);
    FOR_EACH (const Root, root, &roots)
        if (root->kind != ROOT_PREFIX)
            read_packages(&reader, machine, root->path, false);
    follow_extras(&reader);
    arena_release(&reader.scratch);
    arena_release(&buffer);
    return inventory;
}

const Installed *inventory_find(const Inventory *inventory, const char *name)
{
    const Installed *wheel = map_get(&inventory->wheels, name);
    return wheel ? wheel : map_get(&inventory->conda_packages, name);
}

const Installed *inventory_target(const Inventory *inventory, const Dependency *dependency)
{
    return map_get(dependency->from->build ? &inventory->conda_packages : &inventory->wheels,
                   dependency->requirement.name);
}

bool dependency_allows(Arena *arena, const Dependency *dependency, const Installed *target)
{
    const PackageRequirement *requirement = &dependency->requirement;
    return specifiers_allow(arena, requirement->specifiers, target->package.version_text) &&
           (!requirement->build || !target->build ||
            pattern_matches(requirement->build, target->build));
}

List inventory_dependents(const Inventory *inventory, const char *name)
{
    const List *dependents = map_get(&inventory->dependents, name);
    return dependents ? *dependents : (List){0};
}

void inventory_waive(Inventory *inventory, const Installed *installed)
{
    FOR_EACH (const Dependency, dependency, &installed->dependencies) {
        List *dependents = map_get(&inventory->dependents, dependency->requirement.name);
        if (dependents)
            list_remove(dependents, dependency);
    }
}

const Dependency *first_requirement_of(const Inventory *inventory, const Installed *installed)
{
    List dependents = inventory_dependents(inventory, installed->package.name);
    FOR_EACH (const Dependency, dependency, &dependents)
        if (!dependency->extra && inventory_target(inventory, dependency) == installed)
            return dependency;
    return NULL;
}

const Dependency *installed_requires(const Installed *installed, const char *name)
{
    FOR_EACH (const Dependency, dependency, &installed->dependencies)
        if (!dependency->extra && equal(dependency->requirement.name, name))
            return dependency;
    return NULL;
}

List inventory_owners(const Inventory *inventory, Arena *arena, const char *path)
{
    const List *owners = map_get(&inventory->owners, path);
    owners = owners ? owners : map_get(&inventory->owners, path_plain(arena, path));
    return owners ? *owners : (List){0};
}

const Installed *inventory_owner(const Inventory *inventory, Arena *arena, const char *path)
{
    List owners = inventory_owners(inventory, arena, path);
    return owners.count ? owners.items[0] : NULL;
}

const char *installed_text(Arena *arena, const Installed *installed)
{
    return format(arena, "%s %s", installed->package.name, installed->package.version_text);
}
