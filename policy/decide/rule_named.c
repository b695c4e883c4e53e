#include "policy/decide/rule_named.h"

#include "base/list.h"
#include "base/version.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/decide/candidate.h"
#include "policy/decide/comparison.h"
#include "policy/decide/ranking.h"
#include "policy/decide/request.h"
#include "policy/decide/rule_family.h"
#include "policy/decide/verdict.h"

static bool any_loaded(const Decision *decision)
{
    FOR_EACH (const Candidate, candidate, &decision->candidates)
        if (candidate->loaded && version_equal(candidate->copy.abi, decision->abi))
            return true;
    return false;
}

/* A wheel's own newer runtime is mapped for nothing if a loaded one takes all its calls. */
static Candidate *loaded_that_takes_its_calls(const Decision *decision, const Candidate *named)
{
    const Request *request = decision->request;
    if (!named || !request->needed || request->parsed.kind != NAME_RENAMED ||
        !(request->parsed.library->traits & TRAIT_ONE_PER_PROCESS))
        return NULL;
    FOR_EACH (Candidate, candidate, &decision->candidates)
        if (candidate->loaded && can_serve(decision, candidate) &&
            decision->inspector->binds_anyway(decision->inspector, candidate->loaded, &named->copy))
            return candidate;
    return NULL;
}

/* The named copy need not exist. */
static Choice find_replacement(Decision *decision, const Candidate *named, bool unusable)
{
    Candidate *neighbour = try_replacement(decision, family_neighbour(decision), named);
    if (neighbour)
        return (Choice){neighbour, WHY_FAMILY};
    Candidate *loaded = try_loaded_replacements(decision, named);
    loaded = loaded ? loaded : loaded_that_takes_its_calls(decision, named);
    if (loaded)
        return (Choice){loaded, WHY_LOADED};

    Choice choice = choose_preferred(decision);
    if (!choice.candidate && decision->request->parsed.library->traits & TRAIT_ONE_PER_PROCESS &&
        !decision->situation->jetson && !any_loaded(decision))
        choice = choose_from_environment(decision);
    if (!choice.candidate && unusable)
        choice = choose(decision);
    return try_replacement(decision, choice.candidate, named) ? choice : NO_CHOICE;
}

/* A soname in LD_PRELOAD is as deliberate as a path. */
static bool leave_preloaded_soname(Decision *decision)
{
    const Candidate *loaders_choice = decision_loaders_choice(decision);
    return decision->request->preload && !decision->rules->prefer.count &&
           !(loaders_choice && is_ruled_out(loaders_choice)) &&
           decision_leave_to_loader(decision, WHY_AS_ASKED);
}

bool rule_named(Decision *decision)
{
    const Request *request = decision->request;
    if (!request_names_a_copy(request))
        return leave_preloaded_soname(decision);
    Candidate *named = NULL;
    FOR_EACH (Candidate, candidate, &decision->candidates)
        named = candidate->named && (!named || candidate->beside_family) ? candidate : named;
    if (!named && (request->is_path || request->parsed.kind != NAME_FULL_VERSION))
        return decision_leave_to_loader(decision, WHY_NOT_FOUND);

    bool ruled_out = named && is_ruled_out(named);
    bool unusable = ruled_out || (named && named->loss == LOSS_DEFECT);
    bool on_purpose = !decision->rules->prefer.count &&
                      (request->parsed.library->traits & TRAIT_PICKED || request->preload);
    if (named && !unusable && (on_purpose || named->loaded || named->beside_family))
        return decision_answer(decision, (Choice){named, WHY_AS_ASKED});

    /* A file with no soname says nothing of its major, so no other can stand in for it. */
    Choice choice = NO_CHOICE;
    if (decision->abi.count && (named || !on_purpose))
        choice = find_replacement(decision, named, unusable);
    if (choice.candidate && named)
        pass_over(named, LOSS_GAVE_WAY);
    if (choice.candidate)
        return decision_answer(decision, choice);
    if (ruled_out)
        return decision_refuse(decision, WHY_RULED_OUT, named);
    return named ? decision_answer(decision, (Choice){named, WHY_AS_ASKED})
                 : decision_leave_to_loader(decision, WHY_NOT_FOUND);
}
