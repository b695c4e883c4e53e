#include "policy/judge.h"

#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"

void decision_widen(Decision *decision)
{
    if (decision->widened)
        return;
    decision->widened = true;
    List further = decision->inspector->further_copies(decision->inspector);
    list_add_all(decision->arena, &decision->copies, &further);
}

static Copy *original_among(const List *copies)
{
    FOR_EACH (Copy, copy, copies)
        if (copy->loaders_choice)
            return copy;
    return NULL;
}

Copy *decision_original(const Decision *decision)
{
    return original_among(&decision->copies);
}

const Copy *verdict_original(const Verdict *verdict)
{
    return original_among(&verdict->copies);
}

const Copy *verdict_in_effect(const Verdict *verdict, Mode mode)
{
    return mode == MODE_ENFORCE ? verdict->copy : verdict_original(verdict);
}

bool verdict_changes(const Verdict *verdict)
{
    return verdict->copy != verdict_original(verdict);
}

void pass_over(Copy *copy, Loss loss)
{
    if (copy->loss == LOSS_NONE)
        copy->loss = loss;
}

bool copy_is_env(const Copy *copy)
{
    return copy->origin <= ORIGIN_ACTIVE_ENV;
}

bool copy_in_place(Decision *decision, const Copy *copy, const Place *place)
{
    switch (place->kind) {
    case PLACE_ENV:
        return copy_is_env(copy);
    case PLACE_SYSTEM:
        return copy->origin == ORIGIN_SYSTEM;
    case PLACE_DIRECTORY:
        return copy->place == place ||
               decision->inspector->lies_in(decision->inspector, copy, place);
    default:
        return true;
    }
}

static int major_of(Decision *decision, const Copy *copy)
{
    return decision->inspector->major(decision->inspector, copy);
}

static bool is_of_major(Decision *decision, const Copy *copy, int major)
{
    int known = major_of(decision, copy);
    return known ? known == major : soname_occurs_in(copy->library, copy->abi, major);
}

static bool meets_minimum(Decision *decision, const Copy *copy, Version minimum)
{
    Version version = decision->inspector->version(decision->inspector, copy, minimum.count > 2);
    /* Parts that are not known count as 0. */
    version.count = version.count ? (int)COUNT_OF(version.parts) : 0;
    return version.count && version_compare(version, minimum) >= 0;
}

static Loss loss_by_policy(Decision *decision, const Copy *copy)
{
    const Requirement *require = &decision->rules->require;
    FOR_EACH (const Place, place, &decision->rules->forbid)
        if (copy_in_place(decision, copy, place))
            return LOSS_FORBIDDEN;
    if (require->major && !is_of_major(decision, copy, require->major))
        return LOSS_NOT_REQUIRED_MAJOR;
    if (require->at_least.count && !meets_minimum(decision, copy, require->at_least))
        return LOSS_BELOW_MINIMUM;
    return LOSS_NONE;
}

static bool suits_requesters_major(Decision *decision, const Copy *copy)
{
    /* To ask for libnvrtc.so.12 is to ask for CUDA 12, whatever the requester was built with. */
    const Request *request = decision->request;
    if (!request->requester_major || soname_major(copy->library, request->parsed.abi))
        return true;
    int major = major_of(decision, copy);
    return !major || major == request->requester_major;
}

static Loss find_loss(Decision *decision, Copy *copy)
{
    Inspector *inspector = decision->inspector;
    Loss loss = loss_by_policy(decision, copy);
    if (loss)
        return loss;
    if ((copy->loss_detail = inspector->defect(inspector, copy)))
        return LOSS_DEFECT;
    if (copy->library->traits & TRAIT_DRIVER)
        return inspector->driver_flaw(inspector, copy);
    if (!suits_requesters_major(decision, copy))
        return LOSS_NOT_REQUESTERS_MAJOR;
    if ((copy->loss_detail = inspector->lacks(inspector, copy)))
        return LOSS_LACKS_SYMBOL;
    return LOSS_NONE;
}

static void judge(Decision *decision, Copy *copy)
{
    if (copy->judged)
        return;
    copy->judged = true;
    if (decision->abi.count && !version_equal(copy->abi, decision->abi) && !copy->loaders_choice)
        copy->loss = LOSS_OTHER_SONAME;
    else
        copy->loss = find_loss(decision, copy);
}

bool copy_serves(Decision *decision, Copy *copy)
{
    judge(decision, copy);
    /* An unversioned name may settle on its soname after a copy has been judged. */
    if (decision->abi.count && !version_equal(copy->abi, decision->abi)) {
        pass_over(copy, LOSS_OTHER_SONAME);
        return false;
    }
    /* A shim that opens the library that it stands in for must not be handed itself. */
    return loss_is_mild(copy->loss) && !copy->is_requester;
}

bool copy_is_ruled_out(Decision *decision, Copy *copy)
{
    judge(decision, copy);
    return copy->loss >= LOSS_FORBIDDEN && copy->loss <= LOSS_BELOW_MINIMUM;
}

bool same_major(Decision *decision, const Copy *a, const Copy *b)
{
    int first = major_of(decision, a);
    int second = major_of(decision, b);
    return !first || !second || first == second;
}

/* False if either version is unknown. */
static bool compare_versions(Decision *decision, const Copy *a, const Copy *b, int *order)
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

bool as_new_as(Decision *decision, const Copy *a, const Copy *b)
{
    int order;
    if (compare_versions(decision, a, b, &order))
        return order >= 0;
    return decision->inspector->covers(decision->inspector, a, b);
}

bool same_release(Decision *decision, const Copy *a, const Copy *b)
{
    int order;
    return compare_versions(decision, a, b, &order) && order == 0;
}
