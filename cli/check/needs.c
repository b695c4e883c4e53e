#include "cli/check/needs.h"

#include <string.h>

#include "base/list.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "cli/common/target.h"
#include "cli/rehearsal/rehearsal.h"
#include "host/files.h"
#include "host/object.h"
#include "host/packages.h"
#include "host/search.h"
#include "host/via.h"
#include "policy/advice.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/decide.h"
#include "policy/resolver.h"

/* The distinct copies that could come to own a soname, whichever file is imported first. */
typedef struct {
    List originals;
    List answers;
    List reached; /* by someone's run path */
} Rivals;

static Rivals find_rivals(Checkup *checkup)
{
    Rivals rivals = {0};
    FOR_EACH (const Need, need, &checkup->rehearsal.needs) {
        if (need->library->traits & TRAIT_DRIVER)
            continue;
        if (!need->comes_later)
            add_as_loaded(checkup->arena, &rivals.originals, need->original, &need->query);
        add_as_loaded(checkup->arena, &rivals.answers, need->answer, &need->query);
        if (need->original && need->original->on_run_path && need->works_bare)
            add_as_loaded(checkup->arena, &rivals.reached, need->original, &need->query);
    }
    return rivals;
}

static const char *first_missing(Checkup *checkup, const List *imports, const Copy *copy)
{
    List missing = imports_missing(checkup->arena, imports, copy_object(checkup->resolver, copy));
    /* With no symbol version, the name may be another library's. */
    FOR_EACH (const Import, import, &missing)
        if (import->version || !rehearsal_defines(&checkup->rehearsal, import->name))
            return import->name;
    return NULL;
}

/* A copy among the rivals for the need's soname that lacks one of its imports. */
static const Copy *find_too_old(Checkup *checkup, const Need *need, const List *imports,
                                const List *rivals, const char **symbol)
{
    FOR_EACH (const Copy, copy, rivals) {
        const Object *object = copy_object(checkup->resolver, copy);
        if (equal(object_entry_string(object, DT_SONAME), need->query.name) &&
            (*symbol = first_missing(checkup, imports, copy)))
            return copy;
    }
    return NULL;
}

/* Whether an earlier requester could be given the copy that this one is. */
static bool is_in_reach_of_all(Checkup *checkup, const Need *need)
{
    List copies = resolver_inventory(checkup->resolver, need->library, &checkup->target->program);
    return copy_with_file(&copies, need->answer) != NULL;
}

/* Upgrading is still the cure, but the user should know what it goes against. */
static void name_pin(Checkup *checkup, Finding *finding, const Copy *old)
{
    const Package *owner = target_owner(checkup->target, old->path);
    if (!owner)
        return;
    List packages = packages_in(&checkup->resolver->machine, checkup->arena,
                                path_parent(checkup->arena, owner->metadata), "");
    FOR_EACH (const Package, package, &packages) {
        const char *requirement = package_requirement(checkup->arena, package, owner->name);
        if (requirement && strstr(requirement, "=="))
            finding->advice.headline =
                format(checkup->arena, "%s; %s %s pins that version", finding->advice.headline,
                       package->name, package->version_text);
    }
}

static void check_age(Checkup *checkup, const Need *need, const Rivals *rivals)
{
    Resolver *resolver = checkup->resolver;
    const Requester *requester = need->query.requester;
    List imports = imports_from(checkup->arena, &requester->object, need->query.name);
    const char *symbol = NULL;
    const Copy *stays = find_too_old(checkup, need, &imports, &rivals->answers, &symbol);
    const Copy *old =
        stays ? stays : find_too_old(checkup, need, &imports, &rivals->originals, &symbol);
    Finding *finding =
        old ? finding_new(checkup, "too_old", copy_real_path(resolver, old), need->library) : NULL;
    if (!finding)
        return;
    finding->advice = advise_symbol(resolver, requester, need->query.name, symbol, old);
    finding->advice.headline = format(checkup->arena, "%s needs %s, which %s %s lacks",
                                      name_requester(checkup, requester->path), symbol,
                                      need->query.name, copy_version_text(resolver, old));
    if (!finding->advice.evidence.count)
        return;
    ((Evidence *)finding->advice.evidence.items[0])->label = "may load";
    finding->fixed = !stays;
    bool has_better = need->answer && need->answer->loss == LOSS_NONE &&
                      !same_file(copy_status(need->answer), copy_status(old));
    if (old->via == VIA_PRELOAD)
        finding->advice.hint = hint_without(checkup, "LD_PRELOAD", old->path);
    else if (!is_enforced(checkup, need->library))
        finding->advice.hint = hint_to_enforce(checkup);
    else if (stays && has_better)
        finding->newest_cures = is_in_reach_of_all(checkup, need);
    else if (stays)
        name_pin(checkup, finding, old);
}

static void check_major(Checkup *checkup, const Need *need)
{
    Resolver *resolver = checkup->resolver;
    const Copy *copy = need->answer;
    Finding *finding = copy->loss == LOSS_NOT_REQUESTERS_MAJOR
                           ? finding_new(checkup, "wrong_major", need->query.name, need->library)
                           : NULL;
    if (!finding)
        return;
    int major = object_major(&need->query.requester->object);
    finding->advice.headline =
        format(checkup->arena, "%s is built for CUDA %d, and gets a %s for CUDA %d",
               name_requester(checkup, need->query.requester->path), major, need->query.name,
               copy_major(resolver, copy));
    advice_add(resolver, &finding->advice, "loads", copy, NULL);
    const char *install = install_command(resolver, need->library, copy->abi, major, NULL);
    /* These wheels install to one path in every major. */
    const Package *owner =
        need->library->traits & TRAIT_TOOLKIT ? NULL : target_owner(checkup->target, copy->path);
    finding->advice.hint =
        owner && install ? format(checkup->arena, "%s %s && %s", pip_command(resolver, "uninstall"),
                                  shell_word(checkup->arena, owner->name), install)
                         : install;
}

static void check_unmet(Checkup *checkup, const Need *need)
{
    const Requester *requester = need->query.requester;
    if (!checkup->target->file && !need->verdict.copies.count &&
        is_plugin_for(requester->path, need->library))
        return;
    Finding *finding = finding_new(checkup, need->verdict.refused ? "refused" : "missing",
                                   need->query.name, need->library);
    if (!finding)
        return;
    finding->advice = advise_unmet(checkup->resolver, &need->query, &need->verdict);
    const char *rest = after_prefix(finding->advice.headline, path_base(requester->path));
    finding->advice.headline =
        format(checkup->arena, "%s%s", name_requester(checkup, requester->path), rest ? rest : "");
}

/* CUDA-Q always opens its wheels by path first, and so does a package that uses cuda-pathfinder. */
static bool loads_its_own(Checkup *checkup, const Need *need)
{
    const Package *owner = target_owner(checkup->target, need->query.requester->path);
    return owner && (after_prefix(owner->name, "cuda-quantum") ||
                     package_requirement(checkup->arena, owner, "cuda-pathfinder"));
}

static void check_reach(Checkup *checkup, const Need *need, const Rivals *rivals)
{
    /* Such a file counts on a copy being loaded before it, which some other file can bring about.
     */
    if (need->comes_later || (need->query.requester_copy && need->query.needed) ||
        copy_with_file(&rivals->reached, need->answer) || loads_its_own(checkup, need))
        return;
    Finding *finding = finding_new(checkup, "unreachable", "", need->library);
    if (finding) {
        finding->fixed = true;
        finding->advice.headline =
            format(checkup->arena, "%s needs %s, which is installed where the loader does not look",
                   name_requester(checkup, need->query.requester->path), need->query.name);
    }
    finding = finding_get(checkup, "unreachable", "");
    if (finding && is_unreported(checkup, need->answer))
        advice_add(checkup->resolver, &finding->advice, "installed", need->answer, NULL);
}

static void check_family(Checkup *checkup, const Need *need)
{
    bool stays = need->answer_stranger != NULL;
    const Copy *first = stays ? need->answer_stranger : need->original_stranger;
    const Copy *second = stays ? need->answer : need->original;
    Finding *finding =
        first ? finding_new(checkup, "split_family", need->library->family, need->library) : NULL;
    if (!finding)
        return;
    finding->advice = advise_split(checkup->resolver, first, second);
    finding->fixed = !stays;
    if (!is_enforced(checkup, need->library))
        finding->advice.hint = hint_to_enforce(checkup);
    if (first->via == VIA_PRELOAD || second->via == VIA_PRELOAD)
        finding->advice.hint =
            hint_without(checkup, "LD_PRELOAD", (first->via == VIA_PRELOAD ? first : second)->path);
}

/* The environment's own copy for the need's soname, or NULL. */
static const Copy *environments_copy(Checkup *checkup, const Need *need)
{
    Verdict verdict =
        ask_as_program(checkup, library_soname(checkup->arena, need->library, need->original->abi));
    FOR_EACH (const Copy, copy, &verdict.copies)
        if (copy->layout_rank)
            return copy;
    return NULL;
}

/* Frameworks open their wheels by path, so a file that gets another copy makes two. */
static void check_second_copy(Checkup *checkup, const Need *need)
{
    Resolver *resolver = checkup->resolver;
    const Copy *original = need->original;
    bool named = catalog_parse(need->query.name).kind > NAME_SONAME;
    if (original->loaded || original->via == VIA_LIBRARY_PATH || (need->comes_later && !named) ||
        need->library->traits & TRAIT_PICKED ||
        (named && !(need->library->traits & TRAIT_ONE_PER_PROCESS)) ||
        finding_get(checkup, "too_old", copy_real_path(resolver, original)))
        return;
    const Copy *own = environments_copy(checkup, need);
    if (!own || same_file(copy_status(own), copy_status(original)) ||
        (!named && loads_its_own(checkup, need)))
        return;
    const char *directory = path_parent(checkup->arena, copy_real_path(resolver, original));
    Finding *finding = finding_new(checkup, "two_copies", directory, need->library);
    if (finding) {
        finding->fixed = true;
        finding->advice.headline = format(
            checkup->arena, "%s gets a second %s, beside the environment's",
            name_requester(checkup, need->query.requester->path), copy_soname(checkup->arena, own));
        advice_add(resolver, &finding->advice, "own", own, NULL);
    }
    if (!(finding = finding_get(checkup, "two_copies", directory)) ||
        !is_unreported(checkup, original))
        return;
    if (finding->advice.evidence.count == 2)
        finding->advice.headline = format(checkup->arena, "%s; other libraries come from there too",
                                          finding->advice.headline);
    advice_add(resolver, &finding->advice, "second", original,
               format(checkup->arena, "by %s", via_text(original->via)));
    /* A soname maps one copy whatever is chosen; a named copy, only if it gives way. */
    if (!is_enforced(checkup, need->library) || (named && need->answer == original)) {
        finding->fixed = false;
        finding->advice.hint = upgrade_command(resolver, own);
        FOR_EACH (const Copy, copy, &need->verdict.copies)
            if (copy->via == VIA_PRELOAD)
                finding->advice.hint = hint_without(checkup, "LD_PRELOAD", copy->path);
    }
}

static void check_majors(Checkup *checkup, const Rivals *rivals)
{
    Resolver *resolver = checkup->resolver;
    Majors majors = environment_majors(resolver);
    FOR_EACH (const Copy, first, &rivals->answers) {
        FOR_EACH (const Copy, second, &rivals->answers) {
            int usual = soname_certain_major(first->library, first->abi);
            int other = soname_certain_major(second->library, second->abi);
            if (first->library != second->library || usual == other || other == majors.first)
                continue;
            Finding *finding = finding_new(checkup, "two_majors", "", first->library);
            if (!finding)
                return;
            finding->advice = advise_duplicate(resolver, first, second);
            finding->advice.headline =
                format(checkup->arena, "%s needs CUDA %d, and %s needs CUDA %d",
                       name_requester(checkup, second->asked_by), other,
                       name_requester(checkup, first->asked_by), usual);
            if (second->via == VIA_PRELOAD) {
                finding->advice.headline =
                    format(checkup->arena, "LD_PRELOAD brings CUDA %d, and %s needs CUDA %d", other,
                           name_requester(checkup, first->asked_by), usual);
                finding->advice.hint = hint_without(checkup, "LD_PRELOAD", second->path);
            }
        }
    }
}

void check_needs(Checkup *checkup)
{
    Rivals rivals = find_rivals(checkup);
    FOR_EACH (const Need, need, &checkup->rehearsal.needs) {
        if (need->library->traits & TRAIT_DRIVER || (need->query.preload && !need->verdict.refused))
            continue;
        if (!need->answer) {
            check_unmet(checkup, need);
            continue;
        }
        check_major(checkup, need);
        check_age(checkup, need, &rivals);
        check_family(checkup, need);
        if (need->original)
            check_second_copy(checkup, need);
        else
            check_reach(checkup, need, &rivals);
    }
    check_majors(checkup, &rivals);
}
