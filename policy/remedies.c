/* Commands that can be pasted: they ask nothing, and keep the environment on its CUDA major. */
#include <string.h>

#include "base/arena.h"
#include "base/list.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "base/version.h"
#include "host/environment.h"
#include "host/files.h"
#include "host/packages.h"
#include "policy/advice.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/decide.h"
#include "policy/resolver.h"

const char *pip_command(Resolver *resolver, const char *verb)
{
    Arena *scratch = resolver->scratch;
    const char *prefix = environment_prefix(&resolver->environment);
    const char *yes = equal(verb, "uninstall") ? " -y" : "";
    if (!prefix)
        return format(scratch, "pip %s%s", verb, yes);
    const char *python =
        shell_word(scratch, path_for_reader(resolver, path_join(scratch, prefix, "bin/python")));
    /* uv makes its environments without pip. */
    if (is_venv(scratch, prefix) && !file_exists(path_join(scratch, prefix, "bin/pip")))
        return format(scratch, "uv pip %s --python %s", verb, python);
    return format(scratch, "%s -m pip %s%s", python, verb, yes);
}

const char *reinstall_command(Resolver *resolver, const Package *package)
{
    Arena *scratch = resolver->scratch;
    return format(scratch, "%s --force-reinstall --no-deps %s==%s",
                  pip_command(resolver, "install"), shell_word(scratch, package->name),
                  shell_word(scratch, package->version_text));
}

/* The tool that made the prefix, by the first command in its history. */
static const char *conda_tool(Arena *arena, const char *prefix)
{
    Text history = {.arena = arena};
    file_read(path_join(arena, prefix, "conda-meta/history"), 512, &history);
    const char *command = strstr(text_string(&history), "# cmd: ");
    List words = string_split(arena, command ? command + strlen("# cmd: ") : "", " \n");
    const char *tool = words.count ? path_base(words.items[0]) : "";
    return equal(tool, "micromamba") || equal(tool, "mamba") ? tool : "conda";
}

static const Package *installed_wheel(Resolver *resolver, const char *name)
{
    FOR_EACH (const Root, root, &resolver->environment.roots) {
        List packages = packages_in(&resolver->machine, resolver->scratch, root->path, name);
        FOR_EACH (const Package, package, &packages)
            if (equal(package->name, name))
                return package;
    }
    return NULL;
}

const char *install_command(Resolver *resolver, const Library *library, Version abi, int major,
                            const Copy *too_old)
{
    Arena *scratch = resolver->scratch;
    const char *prefix = environment_prefix(&resolver->environment);
    /* One package name covers cuDNN 8 and 9, and every TensorRT. */
    bool pin = !too_old && !(library->traits & TRAIT_TOOLKIT) && library->family[0] && abi.count;
    const char *wanted = pin ? format(scratch, "==%d.*", abi.parts[0]) : "";

    int declared = prefix ? conda_declared_major(&resolver->machine, scratch, prefix) : 0;
    if (declared && library->conda[0] && (!major || major == declared)) {
        const char *old =
            too_old ? version_text(scratch, copy_version(resolver, too_old, true)) : NULL;
        wanted = old ? format(scratch, ">%s", old) : wanted;
        return format(scratch, "%s install -y -p %s -c conda-forge %s 'cuda-version=%d.*'",
                      conda_tool(scratch, prefix), shell_word(scratch, prefix),
                      shell_word(scratch, format(scratch, "%s%s", library->conda, wanted)),
                      declared);
    }
    if (!major) {
        Majors majors = environment_majors(resolver);
        major = majors.count ? majors.first : FIRST_MAJOR + KNOWN_MAJORS - 1;
    }
    const char *wheel = major >= FIRST_MAJOR ? library_wheel(scratch, library, major) : NULL;
    if (!wheel || (prefix && !file_exists(path_join(scratch, prefix, "bin/python"))))
        return NULL;
    /* If pip believes that it is there, its file has been lost. */
    const Package *installed = too_old ? NULL : installed_wheel(resolver, wheel);
    if (installed && (!pin || installed->version.parts[0] == abi.parts[0]))
        return reinstall_command(resolver, installed);
    return format(scratch, "%s %s%s", pip_command(resolver, "install"), too_old ? "-U " : "",
                  shell_word(scratch, format(scratch, "%s%s", wheel, wanted)));
}

const char *upgrade_command(Resolver *resolver, const Copy *too_old)
{
    return install_command(resolver, too_old->library, too_old->abi, copy_major(resolver, too_old),
                           too_old);
}

const char *edit_policy_command(Resolver *resolver, int line)
{
    Arena *scratch = resolver->scratch;
    return format(scratch, "${EDITOR:-vi} %s%s", line ? format(scratch, "+%d ", line) : "",
                  shell_word(scratch, path_for_reader(resolver, resolver->policy.file)));
}
