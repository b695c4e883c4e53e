#include "policy/decide/rule_probe.h"

#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/config/policy.h"
#include "policy/decide/candidate.h"
#include "policy/decide/copy.h"
#include "policy/decide/request.h"
#include "policy/decide/verdict.h"

static bool may_be_probe(const Request *request)
{
    return !request->needed && !request->preload && !request->is_path &&
           request->parsed.kind == NAME_SONAME &&
           request->parsed.library->traits & TRAIT_CUDA_VERSION;
}

bool rule_probe(Decision *decision)
{
    const Request *request = decision->request;
    Why why = decision->verdict.why;
    Candidate *chosen = (Candidate *)decision->verdict.chosen;
    if (!may_be_probe(request) || !chosen || chosen->copy.origin != ORIGIN_SYSTEM ||
        chosen->loaded || why == WHY_FAMILY || why == WHY_NOTHING_BETTER ||
        decision->situation->jetson)
        return false;
    const Place *first = decision->rules->prefer.count ? decision->rules->prefer.items[0] : NULL;
    int major = soname_certain_major(request->parsed.library, decision->abi);
    if ((first && first->kind == PLACE_SYSTEM) || major == request->requester_major)
        return false;
    int declared = decision->inspector->declared_major(decision->inspector);
    if (!declared || declared == major)
        return false;
    pass_over(chosen, LOSS_PROBE);
    return decision_refuse(decision, WHY_PROBE, chosen);
}
