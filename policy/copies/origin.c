#include "policy/copies/origin.h"

#include "base/path.h"
#include "host/environment.h"
#include "host/files.h"
#include "host/links.h"
#include "host/machine.h"
#include "host/search.h"
#include "host/via.h"
#include "policy/config/policy.h"
#include "policy/copies/copy_facts.h"
#include "policy/copies/file_cache.h"

static bool any_root_holds(Context *context, const List *roots, const char *real_directory)
{
    FOR_EACH (const Root, root, roots)
        if (root_holds(&context->machine, root, real_directory))
            return true;
    return false;
}

static bool is_bundled(Context *context, const Copy *copy, const char *real_directory,
                       const List *steps)
{
    bool reached = false;
    const char *directory = path_parent(context->scratch, copy->path);
    FOR_EACH (const SearchStep, step, steps)
        reached = reached || (step->from_origin && same_path(step->directory, directory));
    if (!reached || is_default_directory(real_directory))
        return false;
    List toolkits = machine_toolkits(&context->machine, context->scratch);
    FOR_EACH (const char, toolkit, &toolkits)
        if (path_within(real_directory, machine_real_path(&context->machine, toolkit)))
            return false;
    return true;
}

Origin copy_origin(Context *context, const Copy *copy, const char *site, const List *steps)
{
    const char *directory = copy_real_directory(context, copy);
    if (any_root_holds(context, &context->environment.roots, directory) ||
        (site && path_within(directory, machine_real_path(&context->machine, site))))
        return ORIGIN_ENV;
    if (is_bundled(context, copy, directory, steps))
        return ORIGIN_BUNDLE;
    if (any_root_holds(context, &context->environment.active_roots, directory))
        return ORIGIN_ACTIVE_ENV;
    Rules rules = policy_rules(&context->policy, copy->library);
    FOR_EACH (const Place, place, &rules.prefer)
        if (place->kind == PLACE_DIRECTORY && copy_lies_in(context, copy, place))
            return ORIGIN_PREFERRED;
    return ORIGIN_SYSTEM;
}

bool copy_identify(Context *context, const char *path, LibraryName name, const Copy *expected,
                   Copy *copy)
{
    CopyFile *file = file_cache_find(&context->files, path_absolute(context->scratch, path));
    if (!file)
        return false;
    *copy = (Copy){file->path,    name.library, abi_of_file(context, file, name),
                   ORIGIN_SYSTEM, VIA_PATH,     file};
    if (expected && expected->file && same_copy(expected, copy)) {
        copy->origin = expected->origin;
        copy->via = expected->via;
    } else {
        copy->origin = copy_origin(context, copy, NULL, &(List){0});
    }
    return true;
}
