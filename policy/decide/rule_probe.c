#include "policy/decide/rule_probe.h"

#include "base/list.h"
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

/* Then the loop is that major's own, and rightly ends in the system. */
static bool is_in_use(const Decision *decision, int major)
{
    FOR_EACH (const LoadedCopy, loaded, &decision->situation->loaded)
        if (!loaded->picked &&
            soname_certain_major(loaded->copy.library, loaded->copy.abi) == major)
            return true;
    return decision->inspector->has_wheels_for(decision->inspector, major);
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
    if (!declared || declared == major || is_in_use(decision, major))
        return false;
    pass_over(chosen, LOSS_PROBE);
    return decision_refuse(decision, WHY_PROBE, chosen);
}
