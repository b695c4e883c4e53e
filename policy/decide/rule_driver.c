#include "policy/decide/rule_driver.h"

#include "base/list.h"
#include "base/text.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/decide/candidate.h"
#include "policy/decide/fitness.h"
#include "policy/decide/request.h"
#include "policy/decide/verdict.h"

static Candidate *first_real_driver(Decision *decision)
{
    decision_widen(decision);
    Candidate *real = NULL;
    FOR_EACH (Candidate, candidate, &decision->candidates) {
        bool sooner = !real || (!real->loaded && candidate->search_rank < real->search_rank);
        if ((candidate->loaded || candidate->search_rank) && sooner &&
            can_serve(decision, candidate))
            real = candidate;
    }
    return real;
}

bool rule_driver(Decision *decision)
{
    const Request *request = decision->request;
    if (!(request->parsed.library->traits & TRAIT_DRIVER))
        return false;
    const Candidate *loaders_choice = decision_loaders_choice(decision);
    bool link_name = request->parsed.kind == NAME_UNVERSIONED && !request->is_path &&
                     equal(request->parsed.library->stem, "cuda") &&
                     (!loaders_choice || loaders_choice->copy.abi.count);
    bool flawed = loaders_choice && (loaders_choice->loss == LOSS_STUB ||
                                     loaders_choice->loss == LOSS_OUTDATED_DRIVER);
    if (request->parsed.kind == NAME_RENAMED || request->preload || (!flawed && !link_name))
        return decision_leave_to_loader(decision, WHY_LOADERS_CHOICE);

    Candidate *real = first_real_driver(decision);
    if (!real)
        return decision_leave_to_loader(decision, WHY_NOTHING_BETTER);
    return decision_answer(
        decision, (Choice){real, real == loaders_choice ? WHY_LOADERS_CHOICE : WHY_REAL_DRIVER});
}
