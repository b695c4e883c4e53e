#include "policy/copies/provenance.h"

#include <string.h>

#include "base/arena.h"
#include "base/path.h"
#include "base/text.h"
#include "host/environment.h"
#include "host/links.h"
#include "host/machine.h"
#include "host/packages.h"
#include "host/search.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/catalog/package_names.h"
#include "policy/copies/copy_facts.h"
#include "policy/copies/embedded_version.h"
#include "policy/copies/file_cache.h"
#include "policy/copies/imports.h"

enum {
    MOST_GUESSES = 12
};

/* Outside a site-packages, as after `pip install --target`, the wheel's layout gives it away. */
static const char *site_of(Arena *arena, const Library *library, const char *directory)
{
    const char *site = site_around(arena, path_join(arena, directory, "file"));
    const char *end = NULL;
    for (const char *at = directory; !site && (at = strstr(at, "/nvidia/")); at++)
        end = at;
    if (!site && !end && library->directory[0] && ends_with(directory, library->directory))
        end = directory + strlen(directory) - strlen(library->directory) - 1;
    return end && end > directory ? string_slice(arena, directory, (size_t)(end - directory))
                                  : site;
}

static List wheels_that_list(Context *context, const Copy *copy, const char *directory)
{
    Arena *scratch = context->scratch;
    List owners = {0};
    List overwritten = {0};
    const char *site = site_of(scratch, copy->library, directory);
    const char *oldest = library_wheel(scratch, copy->library, 0);
    const char *inside = site ? path_within(directory, site) : NULL;
    if (!inside || !oldest)
        return owners;
    const char *newest = without_cuda_tag(scratch, library_wheel(scratch, copy->library, 99));
    const char *file = path_join(scratch, inside, path_base(copy->path));

    List packages = packages_in(&context->machine, scratch, site, string_slice(scratch, oldest, 4));
    FOR_EACH (const Package, package, &packages) {
        const char *name = without_cuda_tag(scratch, package->name);
        RecordEntry entry;
        if ((equal(name, oldest) || equal(name, newest)) &&
            package_lists(scratch, package, file, &entry))
            list_add(scratch,
                     entry.size <= 0 || (uint64_t)entry.size == copy->file->status.size
                         ? &owners
                         : &overwritten,
                     package);
    }
    FOR_EACH (Package, package, &overwritten)
        package->overwritten = true;
    list_add_all(scratch, &owners, &overwritten);
    return owners;
}

const Package *owner_among(Context *context, const char *path, const char *start)
{
    Arena *scratch = context->scratch;
    path = path_tidy(scratch, path);
    const char *site = site_around(scratch, path);
    List packages = site ? packages_in(&context->machine, scratch, site, start) : (List){0};
    RecordEntry entry;
    FOR_EACH (const Package, package, &packages)
        if (package_lists(scratch, package, path_relative(scratch, path, site), &entry))
            return package;
    return NULL;
}

const Package *likely_owner(Context *context, const char *path)
{
    Arena *scratch = context->scratch;
    path = path_plain(scratch, path);
    const char *site = site_around(scratch, path);
    const char *inside = site ? path_within(path, site) : NULL;
    const char *start =
        string_slice(scratch, inside ? inside : "", inside ? strnlen(inside, 4) : 0);
    bool are_few =
        *start && packages_in(&context->machine, scratch, site, start).count <= MOST_GUESSES;
    return are_few ? owner_among(context, path, start) : NULL;
}

static const char *conda_prefix_of(Context *context, const Copy *copy)
{
    Arena *scratch = context->scratch;
    const char *path = path_join(scratch, copy_real_directory(context, copy), "file");
    return site_around(scratch, path) ? NULL
                                      : conda_prefix_around(scratch, path_parent(scratch, path));
}

List copy_packages(Context *context, const Copy *copy)
{
    Arena *scratch = context->scratch;
    List owners = wheels_that_list(context, copy, copy_real_directory(context, copy));
    const char *name = copy->library->conda;
    const char *prefix = !owners.count && *name ? conda_prefix_of(context, copy) : NULL;
    if (!prefix)
        return owners;
    List packages =
        packages_in(&context->machine, scratch, path_join(scratch, prefix, "conda-meta"), name);
    FOR_EACH (const Package, package, &packages)
        if (equal(package->name, name))
            list_add(scratch, &owners, package);
    return owners;
}

/* NULL if none lists the file as it is now, or if more than one does. */
static const Package *sure_owner(Context *context, const Copy *copy)
{
    List packages = copy_packages(context, copy);
    const Package *first = packages.count ? packages.items[0] : NULL;
    const Package *second = packages.count > 1 ? packages.items[1] : NULL;
    return first && !first->overwritten && (!second || second->overwritten) ? first : NULL;
}

static Version version_from_name(Context *context, const Copy *copy)
{
    const Library *library = copy->library;
    LibraryName name = catalog_parse(path_follow(context->scratch, copy->path));
    bool tells = name.number.count > name.abi.count || library->traits & TRAIT_PER_MINOR;
    if (name.library != library || !tells || library->traits & TRAIT_ODD_FILE_VERSION)
        return NO_VERSION;
    /* Drivers for Jetson and WSL end in .so.1.1. */
    return library->traits & TRAIT_DRIVER && name.number.parts[0] < 100 ? NO_VERSION : name.number;
}

Version copy_version(Context *context, const Copy *copy, bool exact)
{
    CopyFile *file = copy->file;
    /* The name, the content and the package at its path would all be those of the new file. */
    if (file->version_effort < 2 && copy_is_replaced(context, copy))
        return file->version;
    if (file->version_effort == 0) {
        file->version = version_from_name(context, copy);
        if (!file->version.count)
            file->version = embedded_version(copy->library, file_cache_open(&context->files, file));
        file->version_effort = file->version.count > 2 ? 2 : 1;
    }
    if (file->version_effort == 1 && (exact || !file->version.count)) {
        /* The package may add to what the file says, but never contradict it. */
        const Package *owner = sure_owner(context, copy);
        if (owner && version_compare(owner->version, file->version) == 0 &&
            owner->version.count > file->version.count)
            file->version = owner->version;
        file->version_effort = 2;
    }
    return file->version;
}

static int major_of_neighbours(Context *context, const Copy *copy)
{
    /* A distribution's directory holds packages of any major side by side. */
    const char *directory = copy_real_directory(context, copy);
    if (is_default_directory(directory) && !(copy->library->traits & TRAIT_TOOLKIT))
        return 0;
    int major = 0;
    List runtimes = machine_glob(&context->machine, context->scratch, directory, "libcudart.so.");
    FOR_EACH (const char, path, &runtimes) {
        int number = catalog_parse(path).abi.parts[0];
        if (major && number && number != major)
            return 0;
        major = number ? number : major;
    }
    return major;
}

static int major_from_surroundings(Context *context, const Copy *copy)
{
    const char *in_wheels = strstr(copy_real_directory(context, copy), "/nvidia/cu");
    int major = in_wheels ? cuda_tag(in_wheels, "/").parts[0] : 0;
    if (major)
        return major;
    const Package *owner = sure_owner(context, copy);
    if (owner && (major = cuda_tag(owner->name, "-").parts[0]))
        return major;
    const char *prefix = conda_prefix_of(context, copy);
    if (prefix && (major = conda_declared_major(&context->machine, context->scratch, prefix)))
        return major;
    return major_of_neighbours(context, copy);
}

static int find_major(Context *context, const Copy *copy)
{
    const Library *library = copy->library;
    int major = soname_certain_major(library, copy->abi);
    if (major || library->traits & TRAIT_DRIVER)
        return major;
    major = object_major(copy_object(context, copy));
    if (!major)
        major = major_from_surroundings(context, copy);
    return major && soname_occurs_in(library, copy->abi, major) ? major
                                                                : soname_major(library, copy->abi);
}

int copy_major(Context *context, const Copy *copy)
{
    CopyFile *file = copy->file;
    if (!file->major_tried)
        file->major = find_major(context, copy);
    file->major_tried = true;
    return file->major;
}
