#include "cli/subject/package_records.h"

#include <string.h>

#include "base/path.h"
#include "base/requirements.h"
#include "base/text.h"
#include "cli/common/tree.h"
#include "host/links.h"
#include "host/listing.h"

static const char *real_directory(Records *records, const char *path)
{
    Arena *arena = records->arena;
    const char *real = path[0] && path[1] ? map_get(&records->real_directories, path) : "/";
    if (real)
        return real;
    const char *parent = real_directory(records, path_parent(arena, path));
    real = path_tidy(arena, path_join(arena, parent, path_base(path)));
    if (path_link(arena, real)) {
        bool is_in_site =
            path_within_any(real, &records->sites) || path_within_any(real, &records->linked);
        real = path_real(arena, real);
        list_add(arena, &records->linked, is_in_site ? real : NULL);
    }
    map_put(arena, &records->real_directories, string_copy(arena, path), real);
    return real;
}

const char *records_real_path(Records *records, const char *path)
{
    Arena *arena = records->arena;
    return path_join(arena, real_directory(records, path_parent(arena, path)), path_base(path));
}

/* NULL if the package lists it already. */
static RecordedFile *add_file(Records *records, Package *record, const char *path)
{
    Arena *arena = records->arena;
    path = records_real_path(records, path);
    List *listings = map_list(arena, &records->files, path);
    if (listings->count && ((RecordedFile *)listings->items[listings->count - 1])->owner == record)
        return NULL;
    for (const char *at = path_parent(arena, path); map_add_new(arena, &records->holders, at);)
        at = path_parent(arena, at);
    RecordedFile *file = ARENA_COPY(arena, (RecordedFile){path, record, -1});
    list_add(arena, listings, file);
    list_add(arena, &record->files, file);
    return file;
}

/* False if it is only a part of another package. */
static bool read_package(Records *records, Arena *scratch, Package *package)
{
    const char *path = package->metadata;
    if (package->format == FORMAT_EGG &&
        (map_get(&records->holders, path) || map_get(&records->files, path)))
        return false;
    PackageContents contents =
        package_read(&(PackageReader){records->arena, scratch, &records->moved}, package);
    const List *owners = records_of_file(records, path_join(scratch, path, "METADATA"));
    if (package_is_part_of_condas(package) && owners->count) {
        Package *owner = (Package *)((const RecordedFile *)owners->items[0])->owner;
        list_add(records->arena, &owner->wheel_names, package->name);
        return false;
    }
    FOR_EACH (const RecordEntry, entry, &contents.files) {
        RecordedFile *file =
            add_file(records, package, path_join(scratch, package->home, entry->path));
        if (file) {
            file->size = entry->size;
            file->digest = *entry->hash ? hash_string(entry->hash) : 0;
        }
    }
    List own = {0};
    tree_list(scratch, path, &own);
    add_file(records, package, path);
    FOR_EACH (const TreeEntry, entry, &own)
        add_file(records, package, entry->path);
    return true;
}

void records_read(Records *records, const List *paths)
{
    Arena scratch = {0};
    List found = {0};
    FOR_EACH (const char, path, paths) {
        const char *parent = path_parent(&scratch, path);
        if (list_has_string(&records->sites, parent) || ends_with(parent, "/conda-meta"))
            list_add(records->arena, &found, package_at(records->arena, path));
    }
    /* conda's come first, as they tell which of the others are only their parts. */
    const PackageFormat order[] = {FORMAT_CONDA, FORMAT_WHEEL, FORMAT_EGG};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        FOR_EACH (Package, package, &found) {
            arena_reset(&scratch);
            if (package->format == order[i] && read_package(records, &scratch, package))
                list_add(records->arena, &records->packages, package);
        }
    arena_release(&scratch);
}

List records_candidates(Arena *arena, const List *sites, const char *prefix)
{
    List directories = {0};
    list_add_all(arena, &directories, sites);
    if (prefix)
        list_add(arena, &directories, path_real(arena, path_join(arena, prefix, "conda-meta")));
    List paths = {0};
    FOR_EACH (const char, directory, &directories) {
        const Listing *listing = directory_list(&(Listings){.arena = arena}, directory);
        for (const char *name = NULL; (name = listing_next(listing, name));)
            list_add(arena, &paths, path_join(arena, directory, name));
    }
    return paths;
}

const List *records_of_file(const Records *records, const char *path)
{
    static const List none;
    const List *listings = map_get(&records->files, path);
    return listings ? listings : &none;
}

List records_named(const Records *records, const char *name)
{
    Arena *arena = records->arena;
    List found = {0};
    name = package_name(arena, name, strlen(name));
    FOR_EACH (const Package, record, &records->packages)
        if (equal(package_name(arena, record->name, strlen(record->name)), name))
            list_add(arena, &found, record);
    return found;
}
