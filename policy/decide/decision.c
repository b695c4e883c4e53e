#include "policy/decide/decision.h"

Candidate *decision_loaders_choice(const Decision *decision)
{
    return loaders_choice_among(&decision->candidates);
}

bool can_serve(const Decision *decision, const Candidate *candidate)
{
    /* A shim that opens the library that it stands in for must not be handed itself. */
    bool is_requester = candidate->loaded && candidate->loaded == decision->request->requester_copy;
    return loss_is_mild(candidate->loss) && !is_requester &&
           (!decision->abi.count || version_equal(candidate->copy.abi, decision->abi));
}

bool is_in_place(const Decision *decision, const Candidate *candidate, const Place *place)
{
    switch (place->kind) {
    case PLACE_ENV:
        return copy_is_env(&candidate->copy);
    case PLACE_SYSTEM:
        return candidate->copy.origin == ORIGIN_SYSTEM;
    case PLACE_DIRECTORY:
        return candidate->place == place ||
               decision->inspector->lies_in(decision->inspector, &candidate->copy, place);
    default:
        return true;
    }
}

bool decision_answer(Decision *decision, Choice choice)
{
    decision->verdict = (Verdict){.why = choice.why, .chosen = choice.candidate};
    return true;
}

bool decision_refuse(Decision *decision, Why why, const Candidate *culprit)
{
    decision->verdict = (Verdict){.why = why, .refused = true, .culprit = culprit};
    return true;
}

bool decision_leave_to_loader(Decision *decision, Why why)
{
    Candidate *loaders_choice = decision_loaders_choice(decision);
    return decision_answer(decision, loaders_choice ? (Choice){loaders_choice, why} : NO_CHOICE);
}

bool decision_give_up(Decision *decision)
{
    const Candidate *loaders_choice = decision_loaders_choice(decision);
    FOR_EACH (const Candidate, candidate, &decision->candidates)
        if (is_ruled_out(candidate) && (!loaders_choice || candidate == loaders_choice))
            return decision_refuse(decision, WHY_RULED_OUT, candidate);
    return decision_leave_to_loader(decision, WHY_NOTHING_BETTER);
}
