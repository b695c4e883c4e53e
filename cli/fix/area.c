#include "cli/fix/area.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "cli/common/tree.h"
#include "host/environment.h"
#include "host/links.h"

enum {
    /* A larger directory in which no package has a file is the user's data. */
    MOST_ENTRIES_OF_NO_PACKAGE = 2000
};

Area area_of(Arena *arena, const Installer *installer)
{
    Area area = {arena};
    if (installer->prefix)
        area.home = area.prefix = path_real(arena, installer->prefix);
    const Environment *environment = &installer->context->environment;
    bool is_own = environment->prefix || !installer->prefix;
    FOR_EACH (const Root, root, is_own ? &environment->roots : &environment->active_roots) {
        const char *site = path_real(arena, root->path);
        if (root->kind != ROOT_SITE || list_has_string(&area.sites, site))
            continue;
        bool is_outer = installer->prefix && !path_within(root->path, installer->prefix);
        list_add(arena, is_outer ? &area.outer_sites : &area.sites, site);
        if (!area.home && access(path_parent(arena, site), W_OK) == 0)
            area.home = path_parent(arena, site);
    }
    return area;
}

Records area_records(const Area *area, bool with_outer)
{
    Records records = {area->arena};
    list_add_all(area->arena, &records.sites, &area->sites);
    if (with_outer)
        list_add_all(area->arena, &records.sites, &area->outer_sites);
    records_read(&records, area->prefix);
    return records;
}

static bool is_in_usual_directory(const Area *area, const char *path)
{
    static const char *const names[] = {"bin",        "sbin", "lib",   "lib64",   "libexec",
                                        "man",        "etc",  "share", "include", "nvvm",
                                        "conda-meta", "ssl",  "opt",   "targets", "extras"};
    const char *inside = area->prefix ? path_within(path, area->prefix) : NULL;
    for (size_t i = 0; inside && i < COUNT_OF(names); i++)
        if (path_within(inside, names[i]))
            return true;
    return false;
}

static bool is_large(const char *directory)
{
    Arena scratch = {0};
    List entries = {0};
    tree_list_level(&scratch, directory, &entries);
    for (size_t i = 0; i < entries.count && entries.count <= MOST_ENTRIES_OF_NO_PACKAGE; i++) {
        const TreeEntry *entry = entries.items[i];
        if (S_ISDIR(entry->status.mode))
            tree_list_level(&scratch, entry->path, &entries);
    }
    arena_release(&scratch);
    return entries.count > MOST_ENTRIES_OF_NO_PACKAGE;
}

Extent area_extent(const Area *area, const Records *records)
{
    Arena *arena = area->arena;
    Extent extent = {0};
    list_add(arena, &extent.roots, area->prefix);
    list_add_all(arena, &extent.roots, &area->sites);
    list_add_all(arena, &extent.roots, &records->linked);
    if (!area->prefix)
        return extent;
    /* conda's base prefix keeps its cache and the other environments. */
    list_add(arena, &extent.skipped, path_join(arena, area->prefix, "pkgs"));
    list_add(arena, &extent.skipped, path_join(arena, area->prefix, "envs"));
    List top = {0};
    tree_list_level(arena, area->prefix, &top);
    FOR_EACH (const TreeEntry, entry, &top)
        if (S_ISDIR(entry->status.mode) && !map_get(&records->holders, entry->path) &&
            !is_in_usual_directory(area, entry->path) && is_large(entry->path))
            list_add(arena, &extent.skipped, entry->path);
    return extent;
}

static bool is_left_out(const Extent *extent, const char *path)
{
    const char *name = path_base(path);
    return after_prefix(name, ".cudaaudit-backup") || after_prefix(name, "cudaaudit-set-aside-") ||
           equal(name, ".lock") /* uv's */ || list_has_string(&extent->skipped, path);
}

static void list_once(Arena *arena, const Extent *extent, const char *directory, Map *listed,
                      List *entries)
{
    List level = {0};
    if (map_add_new(arena, listed, directory))
        tree_list_level(arena, directory, &level);
    FOR_EACH (const TreeEntry, entry, &level)
        list_add(arena, entries, is_left_out(extent, entry->path) ? NULL : entry);
}

List extent_entries(Arena *arena, const Extent *extent)
{
    List entries = {0};
    Map listed = {0};
    size_t next = 0;
    FOR_EACH (const char, root, &extent->roots) {
        list_once(arena, extent, root, &listed, &entries);
        for (; next < entries.count; next++) {
            const TreeEntry *entry = entries.items[next];
            if (S_ISDIR(entry->status.mode))
                list_once(arena, extent, entry->path, &listed, &entries);
        }
    }
    return entries;
}

bool area_is_installers(const Area *area, const Extent *extent, const char *path)
{
    FOR_EACH (const char, root, &extent->roots)
        if (!equal(root, area->prefix) && path_within(path, root) &&
            (area->prefix || !equal(path_base(root), "bin")))
            return true;
    return is_in_usual_directory(area, path);
}

bool is_bytecode(const char *path)
{
    return strstr(path, "/__pycache__") != NULL;
}
