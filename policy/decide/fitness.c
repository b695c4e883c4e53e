#include "policy/decide/fitness.h"

#include "base/version.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/decide/candidate.h"
#include "policy/decide/comparison.h"
#include "policy/decide/copy.h"
#include "policy/decide/inspector.h"
#include "policy/decide/request.h"
#include "policy/decide/rule_policy.h"

static bool suits_requesters_major(const Decision *decision, const Copy *copy)
{
    /* To ask for libnvrtc.so.12 is to ask for CUDA 12, whatever the requester was built with. */
    const Request *request = decision->request;
    if (!request->requester_major || soname_major(copy->library, request->parsed.abi))
        return true;
    int major = major_of(decision, copy);
    return !major || major == request->requester_major;
}

static Loss find_loss(const Decision *decision, const Candidate *candidate, const char **detail)
{
    Inspector *inspector = decision->inspector;
    const Copy *copy = &candidate->copy;
    if (decision->abi.count && !version_equal(copy->abi, decision->abi) &&
        !candidate->loaders_choice)
        return LOSS_OTHER_SONAME;
    Loss loss = loss_by_policy(decision, candidate);
    if (loss)
        return loss;
    if ((*detail = inspector->defect(inspector, candidate)))
        return LOSS_DEFECT;
    if (copy->library->traits & TRAIT_DRIVER)
        return inspector->driver_flaw(inspector, copy);
    if (!suits_requesters_major(decision, copy))
        return LOSS_NOT_REQUESTERS_MAJOR;
    if ((*detail = inspector->lacks(inspector, copy)))
        return LOSS_LACKS_SYMBOL;
    return LOSS_NONE;
}

void assess(const Decision *decision, const List *candidates)
{
    FOR_EACH (Candidate, candidate, candidates)
        candidate->loss = find_loss(decision, candidate, &candidate->loss_detail);
}

void decision_widen(Decision *decision)
{
    if (decision->widened)
        return;
    decision->widened = true;
    List further = decision->inspector->further_copies(decision->inspector);
    assess(decision, &further);
    list_add_all(decision->arena, &decision->candidates, &further);
}
