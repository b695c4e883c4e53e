#include "policy/copies/layout.h"

#include "base/path.h"
#include "base/text.h"
#include "host/environment.h"
#include "policy/catalog/known_packages.h"
#include "policy/catalog/package_names.h"
#include <string.h>

/* pip renames a directory to start with this while it uninstalls, and leaves it so if it is killed.
 */
enum {
    PIP_LEFTOVER = '~'
};

/* As nvidia/cu13 is, and a backup such as cu13.old is not. */
static bool is_named_for_major(const char *name)
{
    return strlen(name) == strlen("cu13") && cuda_tag(name, "").count;
}

static void add(Machine *machine, List *directories, const char *root, const char *directory)
{
    if (*directory)
        list_add(&machine->scratch, directories, path_join(&machine->scratch, root, directory));
}

static bool is_home_of(const Library *library, const char *name)
{
    const char *directory = after_prefix(library->directory, "nvidia/");
    return directory && path_within(directory, name);
}

static bool is_known_home(const char *name)
{
    const Library *library;
    for (size_t i = 0; (library = catalog_at(i)); i++)
        if (is_home_of(library, name))
            return true;
    return false;
}

/* nvidia/NAME/cu12/lib, nvidia/NAME/cu13/lib and so on. */
static void add_per_major(Machine *machine, const char *home, List *directories)
{
    List children = machine_glob(machine, &machine->scratch, home, "cu");
    FOR_EACH (const char, child, &children)
        if (is_named_for_major(path_base(child)))
            add(machine, directories, child, "lib");
}

/* The directories under nvidia/ are listed and not assumed, so that a CUDA major or a wheel that
 * the catalog has not heard of is found all the same. */
void layout_of_site(Machine *machine, const Library *library, const char *site, List *directories)
{
    const char *nvidia = path_join(&machine->scratch, site, "nvidia");
    List homes = machine_glob(machine, &machine->scratch, nvidia, "");
    List unknown = {0};
    FOR_EACH (const char, home, &homes) {
        const char *name = path_base(home);
        if (is_named_for_major(name)) {
            add(machine, directories, home, "lib");
        } else if (is_home_of(library, name)) {
            add(machine, directories, site, library->directory);
            if (!(library->traits & TRAIT_TOOLKIT))
                add_per_major(machine, home, directories);
        } else if (*name != '_' && *name != PIP_LEFTOVER && !is_known_home(name)) {
            list_add(&machine->scratch, &unknown, home);
        }
    }
    FOR_EACH (const char, home, &unknown) {
        add(machine, directories, home, "lib");
        add_per_major(machine, home, directories);
    }
    if (!after_prefix(library->directory, "nvidia/"))
        add(machine, directories, site, library->directory);
    add(machine, directories, site, library->other_directory);
    const KnownPackage *package;
    for (size_t i = 0; (package = known_package_at(i)); i++)
        add(machine, directories, site, package->directory);
}

/* lib/ comes first: conda's links there keep $ORIGIN where the environment's libstdc++ is. */
void layout_of_prefix(Machine *machine, const Library *library, const char *prefix,
                      List *directories)
{
    add(machine, directories, prefix, "lib");
    add(machine, directories, prefix, "lib64");
    add(machine, directories, prefix, library->other_directory);
    add(machine, directories, prefix, TOOLKIT_TARGET "/lib");
}

void layout_of_roots(Machine *machine, const Library *library, const List *roots, List *directories)
{
    FOR_EACH (const Root, root, roots) {
        if (root->kind == ROOT_PREFIX)
            layout_of_prefix(machine, library, root->path, directories);
        else
            layout_of_site(machine, library, root->path, directories);
    }
}
