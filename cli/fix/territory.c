#include "cli/fix/territory.h"

#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "cli/fix/tree.h"
#include "host/environment.h"
#include "host/files.h"
#include "host/links.h"
#include "host/listing.h"

static void add_other(Territory *territory, const char *base, const char *name)
{
    const char *path = path_join(territory->arena, base, name);
    if (is_directory(path) && !path_link(territory->arena, path))
        list_add(territory->arena, &territory->others, path);
}

Territory territory_of(Arena *arena, const Installer *installer)
{
    /* Not envs or pkgs: conda's base prefix keeps other environments there. */
    static const char *const parts[] = {"bin",        "sbin", "lib",   "lib64",   "libexec",
                                        "man",        "etc",  "share", "include", "nvvm",
                                        "conda-meta", "ssl",  "opt",   "targets", "extras"};
    Territory territory = {arena, installer->prefix, installer->prefix};
    const Environment *environment = &installer->context->environment;
    bool is_own = environment->prefix || !installer->prefix;
    FOR_EACH (const Root, root, is_own ? &environment->roots : &environment->active_roots)
        if (root->kind == ROOT_SITE &&
            (!territory.prefix || path_within(root->path, territory.prefix)))
            list_add(arena, &territory.sites, path_tidy(arena, root->path));
    for (size_t i = 0; territory.prefix && i < COUNT_OF(parts); i++)
        add_other(&territory, territory.prefix, parts[i]);
    if (territory.prefix)
        return territory;
    FOR_EACH (const char, site, &territory.sites) {
        const char *library = path_parent(arena, site);
        add_other(&territory, path_parent(arena, path_parent(arena, library)), "bin");
        if (!territory.home && access(library, W_OK) == 0)
            territory.home = library;
    }
    return territory;
}

List territory_entries(const Territory *territory)
{
    List entries = {0};
    List walked = {0};
    List roots = {0};
    list_add_all(territory->arena, &roots, &territory->others);
    list_add_all(territory->arena, &roots, &territory->sites);
    FOR_EACH (const char, root, &roots) {
        /* A site is most often inside lib, but a link on the way there hides it. */
        bool seen = list_has_string(&walked, root);
        FOR_EACH (const TreeEntry, entry, &entries)
            seen |= S_ISDIR(entry->mode) && equal(entry->path, root);
        if (!seen)
            tree_list(territory->arena, root, &entries);
        list_add(territory->arena, &walked, root);
    }
    return entries;
}

bool territory_has_in_site(const Territory *territory, const char *path)
{
    FOR_EACH (const char, site, &territory->sites)
        if (path_within(path, site))
            return true;
    return false;
}

bool territory_is_exclusive(const Territory *territory, const char *path)
{
    return territory->prefix || territory_has_in_site(territory, path);
}

static void add_packages(Arena *arena, const char *directory, const char *ending, List *packages)
{
    Listings listings = {.arena = arena};
    const Listing *listing = directory_list(&listings, directory);
    for (const char *name = NULL; (name = listing_next(listing, name));)
        /* pip renames what it is about to replace, to start with ~. */
        if (ends_with(name, ending) && *name != '~')
            list_add(arena, packages, package_from_path(arena, path_join(arena, directory, name)));
}

List territory_packages(const Territory *territory)
{
    Arena *arena = territory->arena;
    List packages = {0};
    FOR_EACH (const char, site, &territory->sites)
        add_packages(arena, site, ".dist-info", &packages);
    if (territory->prefix)
        add_packages(arena, path_join(arena, territory->prefix, "conda-meta"), ".json", &packages);
    return packages;
}

/* The first field of a line of CSV. */
static const char *recorded_path(Arena *arena, const char *line)
{
    if (*line != '"')
        return string_slice(arena, line, strcspn(line, ","));
    Text path = {.arena = arena};
    for (line++; *line && (*line != '"' || *++line == '"'); line++)
        text_add_bytes(&path, line, 1);
    return text_string(&path);
}

static List files_of_wheel(Arena *arena, const Package *package)
{
    List files = {0};
    Text record = {.arena = arena};
    file_read(path_join(arena, package->metadata, "RECORD"), (size_t)1 << 30, &record);
    List lines = string_split(arena, text_string(&record), "\r\n");
    FOR_EACH (const char, line, &lines)
        list_add(arena, &files, recorded_path(arena, line));
    List metadata = {0};
    tree_list(arena, package->metadata, &metadata);
    FOR_EACH (const TreeEntry, entry, &metadata)
        list_add(arena, &files, entry->path);
    return files;
}

static List files_of_conda_package(Arena *arena, const Package *package)
{
    List files = {0};
    Text record = {.arena = arena};
    file_read(package->metadata, (size_t)1 << 30, &record);
    /* Every second piece is a string, and a ] between two ends the array. */
    List pieces = string_split(arena, strstr(text_string(&record), "\"files\":"), "\"");
    for (size_t i = 2; i + 1 < pieces.count && !strchr(pieces.items[i], ']'); i += 2)
        list_add(arena, &files, pieces.items[i + 1]);
    list_add(arena, &files, package->metadata);
    return files;
}

void add_package_files(Arena *arena, const Package *package, Map *files)
{
    Arena scratch = {0};
    bool is_conda = ends_with(package->metadata, ".json");
    const char *base = path_parent(&scratch, package->metadata);
    base = is_conda ? path_parent(&scratch, base) : base;
    List names = (is_conda ? files_of_conda_package : files_of_wheel)(&scratch, package);
    FOR_EACH (const char, name, &names)
        map_add_new(arena, files, path_tidy(&scratch, path_join(&scratch, base, name)));
    arena_release(&scratch);
}
