#include "policy/copies/environment_majors.h"

#include "base/arena.h"
#include "base/list.h"
#include "base/version.h"
#include "host/files.h"
#include "host/object.h"
#include "host/packages.h"
#include "policy/catalog/names.h"
#include "policy/catalog/package_names.h"
#include "policy/copies/layout.h"

static int major_of_file(const Library *library, const char *path)
{
    LibraryName name = catalog_parse(path);
    if (name.library != library || name.kind > NAME_SONAME || !file_exists(path))
        return 0;
    Object object;
    if (name.kind == NAME_UNVERSIONED && !object_open(&object, path)) {
        const char *soname = object_entry_string(&object, DT_SONAME);
        name = catalog_parse(soname ? soname : "");
        object_close(&object);
    }
    return name.library == library ? soname_certain_major(library, name.abi) : 0;
}

/* Counts the majors of a library's files in these roots; only one of them, if `only` is not 0. */
static void count_majors(Machine *machine, const Library *library, const List *roots, int only,
                         Majors *majors)
{
    Arena *scratch = &machine->scratch;
    List directories = {0};
    layout_of_roots(machine, library, roots, &directories);
    FOR_EACH (const char, directory, &directories) {
        List paths =
            machine_glob(machine, scratch, directory, library_soname(scratch, library, NO_VERSION));
        FOR_EACH (const char, path, &paths) {
            int major = major_of_file(library, path);
            if (major && (!only || major == only) && major != majors->first && majors->count++ == 0)
                majors->first = major;
        }
    }
}

Majors environment_majors(Machine *machine, const Environment *environment)
{
    const char *prefix = environment_prefix(environment);
    int declared = prefix ? conda_declared_major(machine, &machine->scratch, prefix) : 0;
    if (declared)
        return (Majors){declared, 1};

    static const char named_for_major[][12] = {"cudart", "nvrtc", "nvJitLink", "cublas"};
    Majors majors = {0};
    for (size_t i = 0; i < COUNT_OF(named_for_major) && !majors.count; i++) {
        count_majors(machine, catalog_find(named_for_major[i]), &environment->roots, 0, &majors);
        count_majors(machine, catalog_find(named_for_major[i]), &environment->active_roots, 0,
                     &majors);
    }
    return majors;
}

int declared_major_of(Machine *machine, const Environment *environment, const Library *library)
{
    int declared = environment->is_conda
                       ? conda_declared_major(machine, &machine->scratch, environment->prefix)
                       : 0;
    if (!declared)
        return 0;
    Root prefix = {.kind = ROOT_PREFIX, .path = environment->prefix};
    List roots = {0};
    list_add(&machine->scratch, &roots, &prefix);
    Majors majors = {0};
    count_majors(machine, library, &roots, declared, &majors);
    return majors.first;
}

bool has_wheels_for(Machine *machine, const Environment *environment, int major)
{
    FOR_EACH (const Root, root, &environment->roots) {
        List packages = root->kind == ROOT_PREFIX
                            ? (List){0}
                            : packages_in(machine, &machine->scratch, root->path, "");
        FOR_EACH (const Package, package, &packages)
            if (major_in_package_name(package->name, package->version_text) == major)
                return true;
    }
    return false;
}
