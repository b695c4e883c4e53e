#include "policy/decide/rule_duplicates.h"

#include "base/version.h"
#include "policy/catalog/libraries.h"
#include "policy/decide/candidate.h"
#include "policy/decide/verdict.h"

const LoadedCopy *duplicated_by(const List *loaded, const Copy *copy)
{
    if (copy->library->traits & (TRAIT_PER_MINOR | TRAIT_DRIVER | TRAIT_MANY))
        return NULL;
    const LoadedCopy *twin = NULL;
    FOR_EACH (const LoadedCopy, other, loaded)
        if (&other->copy != copy && other->copy.library == copy->library && !other->picked &&
            (!twin || version_equal(other->copy.abi, copy->abi)))
            twin = other;
    return twin;
}

bool rule_duplicates(Decision *decision)
{
    Candidate *chosen = (Candidate *)decision->verdict.chosen;
    if (!decision->rules->refuse_duplicates || !chosen || chosen->loaded || is_picked(chosen) ||
        !duplicated_by(&decision->situation->loaded, &chosen->copy))
        return false;
    chosen->loss = LOSS_SECOND_COPY;
    return decision_refuse(decision, WHY_DUPLICATE, chosen);
}
