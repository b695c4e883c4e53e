#include "policy/decide/rule_policy.h"

#include "base/arena.h"
#include "base/list.h"
#include "base/version.h"
#include "policy/catalog/names.h"
#include "policy/config/policy.h"
#include "policy/decide/comparison.h"
#include "policy/decide/copy.h"
#include "policy/decide/verdict.h"

bool rule_policy(Decision *decision)
{
    return decision->situation->policy_error && decision_refuse(decision, WHY_BROKEN_POLICY, NULL);
}

static bool is_of_major(const Decision *decision, const Copy *copy, int major)
{
    int known = major_of(decision, copy);
    return known ? known == major : soname_occurs_in(copy->library, copy->abi, major);
}

static bool meets_minimum(const Decision *decision, const Copy *copy, Version minimum)
{
    Version version = decision->inspector->version(decision->inspector, copy, minimum.count > 2);
    /* Parts that are not known count as 0. */
    version.count = version.count ? (int)COUNT_OF(version.parts) : 0;
    return version.count && version_compare(version, minimum) >= 0;
}

Loss loss_by_policy(const Decision *decision, const Candidate *candidate)
{
    const Copy *copy = &candidate->copy;
    const Requirement *require = &decision->rules->require;
    FOR_EACH (const Place, place, &decision->rules->forbid)
        if (is_in_place(decision, candidate, place))
            return LOSS_FORBIDDEN;
    if (require->major && !is_of_major(decision, copy, require->major))
        return LOSS_NOT_REQUIRED_MAJOR;
    if (require->at_least.count && !meets_minimum(decision, copy, require->at_least))
        return LOSS_BELOW_MINIMUM;
    return LOSS_NONE;
}
