#include "policy/advice/package_remedies.h"

#include "base/arena.h"
#include "base/list.h"
#include "base/path.h"
#include "base/text.h"
#include "host/environment.h"
#include "host/files.h"
#include "policy/catalog/names.h"
#include "policy/copies/environment_majors.h"
#include "policy/copies/provenance.h"

Remedy remedy_reinstall(Context *context, const Package *package)
{
    const char *version = format(context->scratch, "==%s", package->version_text);
    return remedy_of(context->scratch,
                     (Step){STEP_REINSTALL, package->name, version, .alone = true});
}

static const Package *installed_wheel(Context *context, const char *name)
{
    FOR_EACH (const Root, root, &context->environment.roots) {
        List packages = packages_in(&context->machine, context->scratch, root->path, name);
        FOR_EACH (const Package, package, &packages)
            if (equal(package->name, name))
                return package;
    }
    return NULL;
}

static Remedy supply(Context *context, const Library *library, Version abi, int major,
                     const Copy *too_old)
{
    Arena *scratch = context->scratch;
    const char *prefix = environment_prefix(&context->environment);
    /* One package name covers cuDNN 8 and 9, and every TensorRT. */
    bool pin = !too_old && !(library->traits & TRAIT_TOOLKIT) && library->family[0] && abi.count;
    Step step = {too_old ? STEP_UPGRADE : STEP_INSTALL,
                 .value = pin ? format(scratch, "==%d.*", abi.parts[0]) : NULL};

    int declared = prefix ? conda_declared_major(&context->machine, scratch, prefix) : 0;
    if (declared && library->conda[0] && (!major || major == declared)) {
        const char *old =
            too_old ? version_text(scratch, copy_version(context, too_old, true)) : NULL;
        step.name = library->conda;
        step.value = old ? format(scratch, ">%s", old) : step.value;
        step.conda_major = declared;
        return remedy_of(scratch, step);
    }
    if (!major) {
        Majors majors = context_majors(context);
        major = majors.count ? majors.first : FIRST_MAJOR + KNOWN_MAJORS - 1;
    }
    step.name = major >= FIRST_MAJOR ? library_wheel(scratch, library, major) : NULL;
    if (!step.name || (prefix && !file_exists(path_join(scratch, prefix, "bin/python"))))
        return (Remedy){0};
    /* If pip believes that it is there, its file has been lost. */
    const Package *installed = too_old ? NULL : installed_wheel(context, step.name);
    if (installed && (!pin || installed->version.parts[0] == abi.parts[0]))
        return remedy_reinstall(context, installed);
    return remedy_of(scratch, step);
}

Remedy remedy_install(Context *context, const Library *library, Version abi, int major)
{
    return supply(context, library, abi, major, NULL);
}

Remedy remedy_upgrade(Context *context, const Copy *too_old)
{
    return supply(context, too_old->library, too_old->abi, copy_major(context, too_old), too_old);
}
