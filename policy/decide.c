/* The rules, in their order. docs/choosing.md says the same in words. */
#include "policy/decide.h"

#include "base/text.h"
#include "policy/judge.h"

static Verdict answer(Choice choice)
{
    return (Verdict){.why = choice.why, .copy = choice.copy};
}

static Verdict refuse(Why why, const Copy *culprit)
{
    return (Verdict){.why = why, .refused = true, .culprit = culprit};
}

static Verdict leave(const Decision *decision, Why why)
{
    Copy *original = decision_original(decision);
    return answer((Choice){original, original ? why : WHY_NOT_FOUND});
}

bool request_names_a_copy(const Request *request)
{
    const LibraryName *name = &request->parsed;
    if (request->is_path || name->kind == NAME_RENAMED)
        return true;
    return name->kind == NAME_FULL_VERSION &&
           !(request->from_family && name->library->traits & TRAIT_PART);
}

const Copy *duplicated_by(const List *copies, const Copy *copy)
{
    if (copy->picked || copy->library->traits & (TRAIT_PER_MINOR | TRAIT_DRIVER | TRAIT_MANY))
        return NULL;
    const Copy *twin = NULL;
    FOR_EACH (const Copy, other, copies)
        if (other != copy && other->loaded && other->library == copy->library && !other->picked &&
            (!twin || version_equal(other->abi, copy->abi)))
            twin = other;
    return twin;
}

/* The driver is the machine's. We step in only between a program and something that is no driver
 * for this machine, and only if there is one that is. */
static Verdict decide_driver(Decision *decision)
{
    const Request *request = decision->request;
    Copy *original = decision_original(decision);
    bool link_name = request->parsed.kind == NAME_UNVERSIONED && !request->is_path &&
                     equal(request->parsed.library->stem, "cuda") &&
                     (!original || original->abi.count);
    if (original)
        copy_serves(decision, original);
    bool flawed =
        original && (original->loss == LOSS_STUB || original->loss == LOSS_OUTDATED_DRIVER);
    if (request->parsed.kind == NAME_RENAMED || request->preload || (!flawed && !link_name))
        return leave(decision, WHY_LOADERS_CHOICE);

    decision_widen(decision);
    Copy *real = NULL;
    FOR_EACH (Copy, copy, &decision->copies) {
        bool sooner = !real || (!real->loaded && copy->search_rank < real->search_rank);
        if ((copy->loaded || copy->search_rank) && sooner && copy_serves(decision, copy))
            real = copy;
    }
    return real ? answer((Choice){real, real == original ? WHY_LOADERS_CHOICE : WHY_REAL_DRIVER})
                : leave(decision, WHY_NOTHING_BETTER);
}

static Copy *beside_family(Decision *decision)
{
    FOR_EACH (Copy, copy, &decision->copies)
        if (copy->beside_family && copy_serves(decision, copy))
            return copy;
    return NULL;
}

/* No copy can serve: the loader's choice stands, unless the policy rules it out. */
static Verdict give_up(Decision *decision)
{
    Copy *original = decision_original(decision);
    if (original)
        return copy_is_ruled_out(decision, original) ? refuse(WHY_RULED_OUT, original)
                                                     : leave(decision, WHY_NOTHING_BETTER);
    FOR_EACH (Copy, copy, &decision->copies)
        if (copy_is_ruled_out(decision, copy))
            return refuse(WHY_RULED_OUT, copy);
    return leave(decision, WHY_NOT_FOUND);
}

/* Parts of two releases load together without complaint, and then compute wrongly or abort. */
static Verdict decide_later_part(Decision *decision)
{
    Copy *original = decision_original(decision);
    if (original && original->loaded)
        return leave(decision, WHY_LOADED);
    Copy *beside = beside_family(decision);
    if (beside)
        return answer((Choice){beside, WHY_FAMILY});
    if (original && original->beside_family)
        return give_up(decision);

    Copy *foreign = NULL;
    FOR_EACH (Copy, copy, &decision->copies) {
        if (!copy_serves(decision, copy))
            continue;
        if (same_release(decision, copy, decision->situation->loaded_part))
            return answer((Choice){copy, WHY_FAMILY});
        pass_over(copy, LOSS_OTHER_RELEASE);
        foreign = copy;
    }
    foreign = original ? original : foreign;
    return foreign ? refuse(WHY_OTHER_RELEASE, foreign) : give_up(decision);
}

/* Whether a copy may take the place of the named one, which need not exist. */
static bool may_replace(Decision *decision, Copy *copy, Copy *named)
{
    if (!copy || copy == named || !copy_serves(decision, copy))
        return false;
    bool as_new;
    if (!named) {
        Inspector *inspector = decision->inspector;
        Version version = inspector->version(inspector, copy, true);
        as_new = version.count && version_compare(version, decision->request->parsed.number) >= 0;
    } else {
        as_new = named->loss == LOSS_DEFECT ||
                 (same_major(decision, copy, named) && as_new_as(decision, copy, named));
    }
    if (!as_new)
        pass_over(copy, LOSS_OLDER);
    return as_new;
}

static Copy *loaded_replacement(Decision *decision, Copy *named)
{
    FOR_EACH (Copy, copy, &decision->copies)
        if (copy->loaded && may_replace(decision, copy, named))
            return copy;
    return NULL;
}

static bool any_loaded(Decision *decision)
{
    FOR_EACH (Copy, copy, &decision->copies)
        if (copy->loaded && version_equal(copy->abi, decision->abi))
            return true;
    return false;
}

static Choice find_replacement(Decision *decision, Copy *named, bool unusable)
{
    Copy *beside = beside_family(decision);
    if (may_replace(decision, beside, named))
        return (Choice){beside, WHY_FAMILY};
    Copy *loaded = loaded_replacement(decision, named);
    if (loaded)
        return (Choice){loaded, WHY_LOADED};

    Choice choice = choose_preferred(decision);
    if (!choice.copy && decision->request->parsed.library->traits & TRAIT_ONE_PER_PROCESS &&
        !decision->situation->jetson && !any_loaded(decision))
        choice = choose_from_environment(decision);
    if (!choice.copy && unusable)
        choice = choose(decision);
    return may_replace(decision, choice.copy, named) ? choice : (Choice){NULL, WHY_NOT_FOUND};
}

static Verdict decide_named(Decision *decision)
{
    const Request *request = decision->request;
    Copy *named = NULL;
    FOR_EACH (Copy, copy, &decision->copies)
        named = !named && copy->named ? copy : named;
    if (!named && (request->is_path || request->parsed.kind != NAME_FULL_VERSION))
        return leave(decision, WHY_NOT_FOUND);

    bool ruled_out = named && copy_is_ruled_out(decision, named);
    bool unusable = ruled_out || (named && named->loss == LOSS_DEFECT);
    bool picked = request->parsed.library->traits & TRAIT_PICKED;
    bool on_purpose = !decision->rules->prefer.count && (picked || request->preload);
    if (named)
        named->picked |= picked;
    if (named && !unusable && (on_purpose || named->loaded || named->beside_family))
        return answer((Choice){named, WHY_AS_ASKED});

    /* A file with no soname says nothing of its major, so no other can stand in for it. */
    Choice choice = {NULL, WHY_NOT_FOUND};
    if (decision->abi.count && (named || !on_purpose))
        choice = find_replacement(decision, named, unusable);
    if (choice.copy && named)
        pass_over(named, LOSS_GAVE_WAY);
    if (choice.copy)
        return answer(choice);
    if (ruled_out)
        return refuse(WHY_RULED_OUT, named);
    return named ? answer((Choice){named, WHY_AS_ASKED}) : leave(decision, WHY_NOT_FOUND);
}

/* The soname of a place's copies if they have only one. */
static Version sole_soname(Decision *decision, const Place *place)
{
    Version abi = {0};
    FOR_EACH (Copy, copy, &decision->copies) {
        if (!copy_in_place(decision, copy, place) || !copy_serves(decision, copy))
            continue;
        if (abi.count && !version_equal(abi, copy->abi))
            return NO_VERSION;
        abi = copy->abi;
    }
    return abi;
}

static Version soname_for_unversioned(Decision *decision)
{
    static const Place environment = {.kind = PLACE_ENV};
    Copy *original = decision_original(decision);
    FOR_EACH (const Place, place, &decision->rules->prefer) {
        Version abi = {0};
        if (place->kind == PLACE_SYSTEM && original && original->origin == ORIGIN_SYSTEM)
            abi = original->abi;
        else if (place->kind == PLACE_DIRECTORY || place->kind == PLACE_ENV)
            abi = sole_soname(decision, place);
        if (abi.count)
            return abi;
    }
    return decision->situation->jetson ? NO_VERSION : sole_soname(decision, &environment);
}

static Verdict decide_unversioned(Decision *decision)
{
    FOR_EACH (Copy, copy, &decision->copies)
        if (copy->loaded && copy_serves(decision, copy))
            return answer((Choice){copy, WHY_LOADED});

    decision->abi = soname_for_unversioned(decision);
    if (decision->abi.count) {
        Choice choice = choose_preferred(decision);
        choice = choice.copy ? choice : choose_from_environment(decision);
        if (choice.copy)
            return answer(choice);
    }
    Copy *original = decision_original(decision);
    if (!original)
        return give_up(decision);
    decision->abi = original->abi;
    if (!decision->rules->prefer.count && copy_serves(decision, original))
        return leave(decision, WHY_LOADERS_CHOICE);
    Choice choice = decision->abi.count ? choose(decision) : (Choice){NULL, WHY_NOT_FOUND};
    return choice.copy ? answer(choice) : give_up(decision);
}

/* A loop over majors must get past the system's, to end in the conda environment's. */
static bool is_probe_for_other_major(Decision *decision, Choice choice)
{
    const Request *request = decision->request;
    const Library *library = request->parsed.library;
    if (request->needed || request->preload || !(library->traits & TRAIT_CUDA_VERSION) ||
        choice.copy->origin != ORIGIN_SYSTEM || choice.copy->loaded || decision->situation->jetson)
        return false;
    const Place *first = decision->rules->prefer.count ? decision->rules->prefer.items[0] : NULL;
    int major = soname_certain_major(library, decision->abi);
    if ((first && first->kind == PLACE_SYSTEM) || major == request->requester_major)
        return false;
    int declared = decision->inspector->declared_major(decision->inspector);
    return declared && declared != major;
}

static Verdict decide_soname(Decision *decision)
{
    Choice choice = choose(decision);
    if (!choice.copy)
        return give_up(decision);
    /* A copy loaded under another name, as wheels rename theirs, serves if it is as new. */
    Copy *loaded = choice.copy->loaded ? NULL : loaded_replacement(decision, choice.copy);
    if (loaded) {
        pass_over(choice.copy, LOSS_GAVE_WAY);
        return answer((Choice){loaded, WHY_LOADED});
    }
    if (is_probe_for_other_major(decision, choice)) {
        pass_over(choice.copy, LOSS_PROBE);
        return refuse(WHY_PROBE, choice.copy);
    }
    return answer(choice);
}

static Verdict apply_rules(Decision *decision)
{
    const Request *request = decision->request;
    if (request->parsed.library->traits & TRAIT_DRIVER)
        return decide_driver(decision);
    if (decision->situation->policy_error)
        return refuse(WHY_BROKEN_POLICY, NULL);
    if (decision->situation->loaded_part && !request->preload)
        return decide_later_part(decision);
    if (request_names_a_copy(request))
        return decide_named(decision);

    Copy *original = decision_original(decision);
    if (request->preload && !decision->rules->prefer.count &&
        !(original && copy_is_ruled_out(decision, original)))
        return leave(decision, WHY_AS_ASKED);
    Copy *beside = beside_family(decision);
    Copy *loaded = beside && !beside->loaded ? loaded_replacement(decision, beside) : NULL;
    if (beside)
        return answer(loaded && same_release(decision, loaded, beside)
                          ? (Choice){loaded, WHY_LOADED}
                          : (Choice){beside, WHY_FAMILY});
    return request->parsed.kind == NAME_UNVERSIONED ? decide_unversioned(decision)
                                                    : decide_soname(decision);
}

Verdict decide(Arena *arena, const Situation *situation)
{
    Decision decision = {
        .arena = arena,
        .situation = situation,
        .request = &situation->request,
        .rules = &situation->rules,
        .inspector = situation->inspector,
        .abi = situation->request.parsed.abi,
    };
    list_add_all(arena, &decision.copies, &situation->copies);
    Verdict verdict = apply_rules(&decision);

    Copy *chosen = (Copy *)verdict.copy;
    if (chosen && !chosen->loaded && situation->rules.refuse_duplicates &&
        duplicated_by(&decision.copies, chosen)) {
        chosen->loss = LOSS_SECOND_COPY;
        verdict = refuse(WHY_DUPLICATE, chosen);
    }
    if (situation->thorough)
        decision_widen(&decision);
    FOR_EACH (Copy, copy, &decision.copies) {
        if (situation->thorough)
            copy_serves(&decision, copy);
        if (copy != verdict.copy)
            pass_over(copy, LOSS_OUTRANKED);
        else if (loss_is_mild(copy->loss))
            copy->loss = LOSS_NONE;
    }
    verdict.copies = decision.copies;
    return verdict;
}
