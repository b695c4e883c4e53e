#include "policy/layout.h"

#include "base/path.h"
#include "base/text.h"
#include "host/environment.h"
#include "host/machine.h"
#include "host/packages.h"

static void add(Resolver *resolver, List *directories, const char *root, const char *directory)
{
    if (*directory)
        list_add(resolver->scratch, directories, path_join(resolver->scratch, root, directory));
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
static void add_per_major(Resolver *resolver, const char *home, List *directories)
{
    List children = machine_glob(&resolver->machine, resolver->scratch, home, "cu");
    FOR_EACH (const char, child, &children)
        if (cuda_major_in_name(path_base(child), '/'))
            add(resolver, directories, child, "lib");
}

/* The directories under nvidia/ are listed and not assumed, so that a CUDA major or a wheel that
 * the catalog has not heard of is found all the same. */
void layout_of_site(Resolver *resolver, const Library *library, const char *site, List *directories)
{
    const char *nvidia = path_join(resolver->scratch, site, "nvidia");
    List homes = machine_glob(&resolver->machine, resolver->scratch, nvidia, "");
    List unknown = {0};
    FOR_EACH (const char, home, &homes) {
        const char *name = path_base(home);
        if (cuda_major_in_name(name, '/')) {
            add(resolver, directories, home, "lib");
        } else if (is_home_of(library, name)) {
            add(resolver, directories, site, library->directory);
            if (!(library->traits & TRAIT_TOOLKIT))
                add_per_major(resolver, home, directories);
        } else if (*name != '_' && !is_known_home(name)) {
            list_add(resolver->scratch, &unknown, home);
        }
    }
    FOR_EACH (const char, home, &unknown) {
        add(resolver, directories, home, "lib");
        add_per_major(resolver, home, directories);
    }
    if (!after_prefix(library->directory, "nvidia/"))
        add(resolver, directories, site, library->directory);
    add(resolver, directories, site, library->other_directory);
    add(resolver, directories, site, "torch/lib");
}

/* lib/ comes first: conda's links there keep $ORIGIN where the environment's libstdc++ is. */
void layout_of_prefix(Resolver *resolver, const Library *library, const char *prefix,
                      List *directories)
{
    add(resolver, directories, prefix, "lib");
    add(resolver, directories, prefix, "lib64");
    add(resolver, directories, prefix, library->other_directory);
    add(resolver, directories, prefix, TOOLKIT_TARGET "/lib");
}

void layout_of_roots(Resolver *resolver, const Library *library, const List *roots,
                     List *directories)
{
    FOR_EACH (const Root, root, roots) {
        if (root->kind == ROOT_PREFIX)
            layout_of_prefix(resolver, library, root->path, directories);
        else
            layout_of_site(resolver, library, root->path, directories);
    }
}
