#include "policy/decide/candidate.h"

#include "policy/catalog/libraries.h"

void pass_over(Candidate *candidate, Loss loss)
{
    if (candidate->loss == LOSS_NONE)
        candidate->loss = loss;
}

bool is_ruled_out(const Candidate *candidate)
{
    return candidate->loss >= LOSS_FORBIDDEN && candidate->loss <= LOSS_BELOW_MINIMUM;
}

bool is_picked(const Candidate *candidate)
{
    return (candidate->loaded && candidate->loaded->picked) ||
           (candidate->named && candidate->copy.library->traits & TRAIT_PICKED);
}

Candidate *loaders_choice_among(const List *candidates)
{
    FOR_EACH (Candidate, candidate, candidates)
        if (candidate->loaders_choice)
            return candidate;
    return NULL;
}
