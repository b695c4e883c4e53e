#include "policy/decide/comparison.h"

#include "base/list.h"
#include "base/version.h"
#include "policy/decide/inspector.h"

int major_of(const Decision *decision, const Copy *copy)
{
    return decision->inspector->major(decision->inspector, copy);
}

bool same_major(const Decision *decision, const Copy *a, const Copy *b)
{
    int first = major_of(decision, a);
    int second = major_of(decision, b);
    return !first || !second || first == second;
}

/* False if either version is unknown. */
static bool compare_versions(const Decision *decision, const Copy *a, const Copy *b, int *order)
{
    Inspector *inspector = decision->inspector;
    *order = 0;
    for (int exact = 0; exact <= 1 && *order == 0; exact++) {
        Version first = inspector->version(inspector, a, exact);
        Version second = inspector->version(inspector, b, exact);
        if (!first.count || !second.count)
            return false;
        *order = version_compare(first, second);
    }
    return true;
}

bool as_new_as(const Decision *decision, const Copy *a, const Copy *b)
{
    int order;
    if (compare_versions(decision, a, b, &order))
        return order >= 0;
    return decision->inspector->covers(decision->inspector, a, b);
}

bool same_release(const Decision *decision, const Copy *a, const Copy *b)
{
    int order;
    return compare_versions(decision, a, b, &order) && order == 0;
}

static bool is_new_enough(const Decision *decision, const Copy *offer, const Candidate *wanted)
{
    if (wanted)
        return wanted->loss == LOSS_DEFECT || (same_major(decision, offer, &wanted->copy) &&
                                               as_new_as(decision, offer, &wanted->copy));
    Version version = decision->inspector->version(decision->inspector, offer, true);
    return version.count && version_compare(version, decision->request->parsed.number) >= 0;
}

Candidate *try_replacement(Decision *decision, Candidate *offer, const Candidate *wanted)
{
    if (!offer || offer == wanted || !can_serve(decision, offer))
        return NULL;
    if (is_new_enough(decision, &offer->copy, wanted))
        return offer;
    pass_over(offer, LOSS_OLDER);
    return NULL;
}

Candidate *try_loaded_replacements(Decision *decision, const Candidate *wanted)
{
    FOR_EACH (Candidate, candidate, &decision->candidates)
        if (candidate->loaded && try_replacement(decision, candidate, wanted))
            return candidate;
    return NULL;
}
