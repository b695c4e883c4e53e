#include "cli/check/own_copies.h"

#include "base/arena.h"
#include "base/list.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/common/target.h"
#include "host/environment.h"
#include "host/object.h"
#include "host/packages.h"
#include "host/via.h"
#include "policy/advice.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/decide.h"
#include "policy/resolver.h"

static void check_shadow(Checkup *checkup, const Copy *own)
{
    Resolver *resolver = checkup->resolver;
    Verdict verdict = ask_as_program(checkup, copy_soname(checkup->arena, own));
    const Copy *shadow = verdict_original(&verdict);
    if (!shadow || shadow->via != VIA_LIBRARY_PATH || shadow->origin == ORIGIN_ENV ||
        !copy_with_file(&verdict.copies, own))
        return;
    const char *directory = path_parent(checkup->arena, shadow->path);
    Finding *finding = finding_new(checkup, "shadowed", directory, own->library);
    if (finding) {
        finding->fixed = true;
        finding->advice.headline =
            format(checkup->arena, "%s on LD_LIBRARY_PATH shadows the environment's libraries",
                   path_for_reader(resolver, directory));
        finding->advice.hint = hint_without(checkup, "LD_LIBRARY_PATH", directory);
    }
    if (!(finding = finding_get(checkup, "shadowed", directory)))
        return;
    finding->fixed &= is_enforced(checkup, own->library);
    if (is_unreported(checkup, shadow))
        advice_add(
            resolver, &finding->advice, "shadow", shadow,
            format(checkup->arena, "the environment has %s%s", copy_version_text(resolver, own),
                   verdict.copy == shadow ? "; the module makes this newer one the only one" : ""));
}

/* Frameworks open their wheels by path, whatever is loaded already. */
static void check_preload(Checkup *checkup, const Copy *own)
{
    Resolver *resolver = checkup->resolver;
    Query query = {.name = own->path,
                   .requester = &checkup->target->program,
                   .loaded = checkup->rehearsal.preloaded};
    Verdict verdict = query.loaded.count && !(own->library->traits & TRAIT_PICKED)
                          ? resolve(resolver, &query)
                          : (Verdict){0};
    const Copy *first =
        verdict.copy && !verdict.copy->loaded ? duplicated_by(&query.loaded, verdict.copy) : NULL;
    if (!first || !version_equal(first->abi, own->abi) ||
        finding_get(checkup, "too_old", copy_real_path(resolver, first)))
        return;
    Finding *finding = finding_new(checkup, "two_copies", first->path, own->library);
    if (!finding)
        return;
    finding->advice.headline =
        format(checkup->arena, "LD_PRELOAD brings an older %s than the environment's",
               copy_soname(checkup->arena, own));
    advice_add(resolver, &finding->advice, "preloaded", first, NULL);
    advice_add(resolver, &finding->advice, "own", own, NULL);
    finding->advice.hint = hint_without(checkup, "LD_PRELOAD", first->path);
}

static void check_owners(Checkup *checkup, const Copy *copy)
{
    Resolver *resolver = checkup->resolver;
    Arena *arena = checkup->arena;
    List owners = copy_packages(resolver, copy);
    if (owners.count < 2)
        return;
    const Package *first = owners.items[0];
    const Package *second = owners.items[1];
    Finding *finding = finding_new(checkup, "two_owners", copy->library->wheel, copy->library);
    if (!finding)
        return;
    finding->advice.headline =
        format(arena, "%s %s and %s %s both install %s", first->name, first->version_text,
               second->name, second->version_text, path_base(copy->path));
    bool known = !first->overwritten && second->overwritten;
    advice_add(resolver, &finding->advice, "file", copy,
               known ? format(arena, "the bytes are %s's", first->name)
                     : "its size does not tell whose it is");

    Majors majors = environment_majors(resolver);
    const Package *keep = first;
    Text names = {.arena = arena};
    FOR_EACH (const Package, owner, &owners) {
        text_format(&names, " %s", shell_word(arena, owner->name));
        keep = majors.count == 1 && cuda_major_in_name(owner->name, '-') == majors.first ? owner
                                                                                         : keep;
    }
    /* Removing either takes the file away, so the one to keep is installed afresh. */
    finding->advice.hint =
        format(arena, "%s%s && %s --no-deps %s==%s", pip_command(resolver, "uninstall"),
               text_string(&names), pip_command(resolver, "install"), shell_word(arena, keep->name),
               shell_word(arena, keep->version_text));
}

static void check_damage(Checkup *checkup, const Copy *copy, const char *defect)
{
    Resolver *resolver = checkup->resolver;
    Finding *finding = finding_new(checkup, "damaged", copy->path, copy->library);
    if (!finding)
        return;
    finding->advice.headline =
        format(checkup->arena, "%s cannot be loaded: %s", path_base(copy->path), defect);
    advice_add(resolver, &finding->advice, "file", copy, NULL);
    const Package *owner = target_owner(checkup->target, copy->path);
    finding->advice.hint =
        owner ? reinstall_command(resolver, owner) : upgrade_command(resolver, copy);
}

static void check_vendored_driver(Checkup *checkup, const Copy *copy)
{
    if (!site_around(checkup->arena, copy->path) || !equal(copy->library->stem, "cuda"))
        return;
    Finding *finding = finding_new(checkup, "vendored_driver", copy->path, copy->library);
    if (!finding)
        return;
    const Package *owner = target_owner(checkup->target, copy->path);
    finding->advice.headline = format(
        checkup->arena,
        "%s carries its own driver, which works only with the kernel module that it was built for",
        owner ? format(checkup->arena, "the wheel %s %s", owner->name, owner->version_text)
              : "a package");
    advice_add(checkup->resolver, &finding->advice, "driver", copy, NULL);
    finding->advice.hint =
        owner ? format(checkup->arena, "%s --force-reinstall --no-deps --no-binary %s %s",
                       pip_command(checkup->resolver, "install"),
                       shell_word(checkup->arena, owner->name),
                       shell_word(checkup->arena, owner->name))
              : "rebuild it with `auditwheel repair --exclude libcuda.so.1`";
}

static void check_other_major(Checkup *checkup, const Copy *own)
{
    if (!(own->library->traits & TRAIT_CUDA_VERSION))
        return;
    List copies = resolver_inventory(checkup->resolver, own->library, &checkup->target->program);
    FOR_EACH (const Copy, copy, &copies) {
        Verdict verdict = ask_as_program(checkup, copy_soname(checkup->arena, copy));
        if (verdict.why != WHY_PROBE)
            continue;
        Finding *finding = finding_new(checkup, "other_major", "", own->library);
        if (finding) {
            finding->fixed = true;
            finding->advice.headline = "a program that tries each CUDA major may take the "
                                       "system's, and not the environment's";
        }
        if (!(finding = finding_get(checkup, "other_major", "")) ||
            !is_unreported(checkup, verdict.culprit))
            continue;
        finding->fixed &= is_enforced(checkup, own->library);
        advice_add(checkup->resolver, &finding->advice, "system", verdict.culprit,
                   format(checkup->arena, "the environment has %s",
                          copy_version_text(checkup->resolver, own)));
    }
}

void check_own_copies(Checkup *checkup)
{
    FOR_EACH (const char, path, &checkup->scan.library_files) {
        Copy *copy = ARENA_NEW(checkup->arena, Copy);
        LibraryName name = catalog_parse(path);
        if (!copy || !resolver_identify(checkup->resolver, path, name, NULL, copy))
            continue;
        const char *defect = copy_defect(checkup->resolver, copy);
        if (name.library->traits & TRAIT_DRIVER) {
            check_vendored_driver(checkup, copy);
        } else if (defect) {
            /* A name with no number may be a linker script, and toolkits hold cross builds. */
            if (name.kind != NAME_UNVERSIONED &&
                (!equal(defect, DEFECT_FOREIGN) || site_around(checkup->arena, path)))
                check_damage(checkup, copy, defect);
        } else if (copy->abi.count) {
            check_owners(checkup, copy);
            check_shadow(checkup, copy);
            check_preload(checkup, copy);
            check_other_major(checkup, copy);
        }
    }
}
