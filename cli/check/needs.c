#include "cli/check/needs.h"

#include <string.h>

#include "base/arena.h"
#include "base/list.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/common/target.h"
#include "cli/rehearsal/rehearsal.h"
#include "host/object.h"
#include "host/packages.h"
#include "host/search.h"
#include "host/via.h"
#include "policy/advice/advice.h"
#include "policy/advice/causes.h"
#include "policy/advice/labels.h"
#include "policy/advice/package_remedies.h"
#include "policy/advice/remedy.h"
#include "policy/catalog/known_packages.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/copies/context.h"
#include "policy/copies/copy_facts.h"
#include "policy/copies/environment_majors.h"
#include "policy/copies/imports.h"
#include "policy/copies/loaded.h"
#include "policy/copies/provenance.h"
#include "policy/copies/survey.h"
#include "policy/decide/candidate.h"
#include "policy/decide/copy.h"
#include "policy/decide/rule_warn.h"
#include "policy/decide/verdict.h"

/* The distinct copies that could come to own a soname, whichever file is imported first. */
typedef struct {
    Loaded loaders_choices;
    Loaded answers;
    Loaded reached; /* by someone's run path */
} Rivals;

static Rivals find_rivals(Checkup *checkup)
{
    Rivals rivals = {{checkup->arena}, {checkup->arena}, {checkup->arena}};
    FOR_EACH (const Need, need, &checkup->rehearsal.needs) {
        if (need->library->traits & TRAIT_DRIVER)
            continue;
        if (!need->comes_later)
            need_loads(need, need->loaders_choice, &rivals.loaders_choices);
        need_loads(need, need->answer, &rivals.answers);
        if (need->loaders_choice && need->loaders_choice->on_run_path && need->works_bare)
            need_loads(need, need->loaders_choice, &rivals.reached);
    }
    return rivals;
}

static const char *first_missing(Checkup *checkup, const List *imports, const Copy *copy)
{
    List missing = imports_missing(checkup->arena, imports, copy_object(checkup->context, copy));
    /* With no symbol version, the name may be another library's. */
    FOR_EACH (const Import, import, &missing)
        if (import->version || !rehearsal_defines(&checkup->rehearsal, import->name))
            return import->name;
    return NULL;
}

/* A copy among the rivals for the need's soname that lacks one of its imports. */
static const LoadedCopy *find_too_old(Checkup *checkup, const Need *need, const List *imports,
                                      const List *rivals, const char **symbol)
{
    FOR_EACH (const LoadedCopy, rival, rivals) {
        const Copy *copy = &rival->copy;
        const Object *object = copy_object(checkup->context, copy);
        if (equal(object_entry_string(object, DT_SONAME), need->query.request.name) &&
            (*symbol = first_missing(checkup, imports, copy)))
            return rival;
    }
    return NULL;
}

/* Whether an earlier requester could be given the copy that this one is. */
static bool is_in_reach_of_all(Checkup *checkup, const Need *need)
{
    List copies = copies_in_reach(checkup->context, need->library, &checkup->target->program);
    return among(&copies, &need->answer->copy) != NULL;
}

/* Upgrading is still the cure, but the user should know what it goes against. */
static void name_pin(Checkup *checkup, Finding *finding, const Copy *old)
{
    const Package *owner = target_owner(checkup->target, old->path);
    if (!owner)
        return;
    List packages = packages_in(&checkup->context->machine, checkup->arena,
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
    Context *context = checkup->context;
    const Requester *requester = need->query.requester;
    List imports = imports_from(checkup->arena, &requester->object, need->query.request.name);
    const char *symbol = NULL;
    const LoadedCopy *remains =
        find_too_old(checkup, need, &imports, &rivals->answers.copies, &symbol);
    const LoadedCopy *loaded =
        remains ? remains
                : find_too_old(checkup, need, &imports, &rivals->loaders_choices.copies, &symbol);
    const Copy *old = loaded ? &loaded->copy : NULL;
    Finding *finding =
        old ? finding_new(checkup, "too_old", copy_real_path(context, old), need->library) : NULL;
    if (!finding)
        return;
    finding->advice = advise_symbol(context, requester, need->query.request.name, symbol, loaded);
    finding->advice.headline = format(checkup->arena, "%s needs %s, which %s %s lacks",
                                      name_requester(checkup, requester->path), symbol,
                                      need->query.request.name, copy_version_text(context, old));
    if (!finding->advice.evidence.count)
        return;
    ((Evidence *)finding->advice.evidence.items[0])->label = "may load";
    finding->fixed = !remains;
    bool has_better =
        need->answer && need->answer->loss == LOSS_NONE && !same_copy(&need->answer->copy, old);
    if (old->via == VIA_PRELOAD)
        finding->advice.remedy = remedy_without(checkup, "LD_PRELOAD", old->path);
    else if (!is_enforced(checkup, need->library))
        finding->advice.remedy = remedy_to_enforce(checkup);
    else if (remains && has_better)
        finding->newest_cures = is_in_reach_of_all(checkup, need);
    else if (remains)
        name_pin(checkup, finding, old);
}

static void check_major(Checkup *checkup, const Need *need)
{
    Context *context = checkup->context;
    const Copy *copy = &need->answer->copy;
    Finding *finding =
        need->answer->loss == LOSS_NOT_REQUESTERS_MAJOR
            ? finding_new(checkup, "wrong_major", need->query.request.name, need->library)
            : NULL;
    if (!finding)
        return;
    int major = object_major(&need->query.requester->object);
    finding->advice.headline =
        format(checkup->arena, "%s is built for CUDA %d, and gets a %s for CUDA %d",
               name_requester(checkup, need->query.requester->path), major,
               need->query.request.name, copy_major(context, copy));
    advice_add(context, &finding->advice, "loads", copy, NULL);
    Remedy install = remedy_install(context, need->library, copy->abi, major);
    /* These wheels install to one path in every major. */
    const Package *owner =
        need->library->traits & TRAIT_TOOLKIT ? NULL : target_owner(checkup->target, copy->path);
    Remedy removal = owner && install.steps.count
                         ? remedy_of(checkup->arena, (Step){STEP_REMOVE, owner->name})
                         : (Remedy){0};
    finding->advice.remedy = remedy_then(checkup->arena, removal, install);
}

static void check_unmet(Checkup *checkup, const Need *need)
{
    const Requester *requester = need->query.requester;
    if (!rule_warn(requester->path, need->library, &need->verdict, !checkup->target->file))
        return;
    Finding *finding = finding_new(checkup, need->verdict.refused ? "refused" : "missing",
                                   need->query.request.name, need->library);
    if (!finding)
        return;
    finding->advice = advise_unmet(checkup->context, name_requester(checkup, requester->path),
                                   &need->query, &need->verdict);
}

static bool loads_its_own(Checkup *checkup, const Need *need)
{
    const Package *owner = target_owner(checkup->target, need->query.requester->path);
    if (!owner)
        return false;
    const KnownPackage *known;
    for (size_t i = 0; (known = known_package_at(i)); i++)
        if (known->traits & PACKAGE_OPENS_FOR_OTHERS &&
            package_requirement(checkup->arena, owner, known->name))
            return true;
    return package_has_trait(owner->name, PACKAGE_OPENS_LIBRARIES);
}

static void check_reach(Checkup *checkup, const Need *need, const Rivals *rivals)
{
    /* Such a file counts on a copy being loaded before it, which some other file can bring about.
     */
    if (need->comes_later || (need->query.request.requester_copy && need->query.request.needed) ||
        among(&rivals->reached.copies, &need->answer->copy) || loads_its_own(checkup, need))
        return;
    Finding *finding = finding_new(checkup, "unreachable", "", need->library);
    if (finding) {
        finding->fixed = true;
        finding->advice.headline =
            format(checkup->arena, "%s needs %s, which is installed where the loader does not look",
                   name_requester(checkup, need->query.requester->path), need->query.request.name);
    }
    finding = finding_get(checkup, "unreachable", "");
    if (finding && is_unreported(checkup, &need->answer->copy))
        advice_add(checkup->context, &finding->advice, "installed", &need->answer->copy, NULL);
}

static void check_family(Checkup *checkup, const Need *need)
{
    bool remains = need->answer_mismatch != NULL;
    const LoadedCopy *first = remains ? need->answer_mismatch : need->loaders_choice_mismatch;
    Finding *finding =
        first ? finding_new(checkup, "split_family", need->library->family, need->library) : NULL;
    LoadedCopy *second = finding ? ARENA_NEW(checkup->arena, LoadedCopy) : NULL;
    if (!second)
        return;
    const Candidate *later = remains ? need->answer : need->loaders_choice;
    *second = later->loaded ? *later->loaded : (LoadedCopy){later->copy};
    finding->advice = advise_split(checkup->context, first, second);
    finding->fixed = !remains;
    if (!is_enforced(checkup, need->library))
        finding->advice.remedy = remedy_to_enforce(checkup);
    if (first->copy.via == VIA_PRELOAD || second->copy.via == VIA_PRELOAD)
        finding->advice.remedy = remedy_without(
            checkup, "LD_PRELOAD", (first->copy.via == VIA_PRELOAD ? first : second)->copy.path);
}

/* The environment's own copy for the need's soname, or NULL. */
static const Copy *environments_copy(Checkup *checkup, const Need *need)
{
    Verdict verdict = ask_as_program(
        checkup, library_soname(checkup->arena, need->library, need->loaders_choice->copy.abi));
    FOR_EACH (const Candidate, candidate, &verdict.candidates)
        if (candidate->layout_rank)
            return &candidate->copy;
    return NULL;
}

/* Frameworks open their wheels by path, so a file that gets another copy makes two. */
static void check_second_copy(Checkup *checkup, const Need *need)
{
    Context *context = checkup->context;
    const Copy *loaders_choice = &need->loaders_choice->copy;
    bool named = need->query.request.parsed.kind > NAME_SONAME;
    if (need->loaders_choice->loaded || loaders_choice->via == VIA_LIBRARY_PATH ||
        (need->comes_later && !named) || need->library->traits & TRAIT_PICKED ||
        (named && !(need->library->traits & TRAIT_ONE_PER_PROCESS)) ||
        finding_get(checkup, "too_old", copy_real_path(context, loaders_choice)))
        return;
    const Copy *own = environments_copy(checkup, need);
    if (!own || same_copy(own, loaders_choice) || (!named && loads_its_own(checkup, need)))
        return;
    const char *directory = path_parent(checkup->arena, copy_real_path(context, loaders_choice));
    Finding *finding = finding_new(checkup, "two_copies", directory, need->library);
    if (finding) {
        finding->fixed = true;
        finding->advice.headline = format(
            checkup->arena, "%s gets a second %s, beside the environment's",
            name_requester(checkup, need->query.requester->path), copy_soname(checkup->arena, own));
        advice_add(context, &finding->advice, "own", own, NULL);
    }
    if (!(finding = finding_get(checkup, "two_copies", directory)) ||
        !is_unreported(checkup, loaders_choice))
        return;
    if (finding->advice.evidence.count == 2)
        finding->advice.headline = format(checkup->arena, "%s; other libraries come from there too",
                                          finding->advice.headline);
    advice_add(context, &finding->advice, "second", loaders_choice,
               format(checkup->arena, "by %s", via_text(loaders_choice->via)));
    /* A soname maps one copy whatever is chosen; a named copy, only if it gives way. */
    if (!is_enforced(checkup, need->library) || (named && need->answer == need->loaders_choice)) {
        finding->fixed = false;
        finding->advice.remedy = remedy_upgrade(context, own);
        FOR_EACH (const Candidate, candidate, &need->verdict.candidates)
            if (candidate->copy.via == VIA_PRELOAD)
                finding->advice.remedy =
                    remedy_without(checkup, "LD_PRELOAD", candidate->copy.path);
    }
}

static void check_majors(Checkup *checkup, const Rivals *rivals)
{
    Context *context = checkup->context;
    Majors majors = context_majors(context);
    FOR_EACH (const LoadedCopy, first, &rivals->answers.copies) {
        FOR_EACH (const LoadedCopy, second, &rivals->answers.copies) {
            int usual = soname_certain_major(first->copy.library, first->copy.abi);
            int other = soname_certain_major(second->copy.library, second->copy.abi);
            if (first->copy.library != second->copy.library || usual == other ||
                other == majors.first)
                continue;
            Finding *finding = finding_new(checkup, "two_majors", "", first->copy.library);
            if (!finding)
                return;
            finding->advice = advise_duplicate(context, first, second);
            finding->advice.headline =
                format(checkup->arena, "%s needs CUDA %d, and %s needs CUDA %d",
                       name_requester(checkup, second->asked_by), other,
                       name_requester(checkup, first->asked_by), usual);
            if (second->copy.via == VIA_PRELOAD) {
                finding->advice.headline =
                    format(checkup->arena, "LD_PRELOAD brings CUDA %d, and %s needs CUDA %d", other,
                           name_requester(checkup, first->asked_by), usual);
                finding->advice.remedy = remedy_without(checkup, "LD_PRELOAD", second->copy.path);
            }
        }
    }
}

void check_needs(Checkup *checkup)
{
    Rivals rivals = find_rivals(checkup);
    FOR_EACH (const Need, need, &checkup->rehearsal.needs) {
        if (need->library->traits & TRAIT_DRIVER ||
            (need->query.request.preload && !need->verdict.refused))
            continue;
        if (!need->answer) {
            check_unmet(checkup, need);
            continue;
        }
        check_major(checkup, need);
        check_age(checkup, need, &rivals);
        check_family(checkup, need);
        if (need->loaders_choice)
            check_second_copy(checkup, need);
        else
            check_reach(checkup, need, &rivals);
    }
    check_majors(checkup, &rivals);
}
