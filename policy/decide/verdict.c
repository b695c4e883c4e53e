#include "policy/decide/verdict.h"

const Candidate *verdict_loaders_choice(const Verdict *verdict)
{
    return loaders_choice_among(&verdict->candidates);
}

const Candidate *verdict_in_effect(const Verdict *verdict, Mode mode)
{
    return mode == MODE_ENFORCE ? verdict->chosen : verdict_loaders_choice(verdict);
}

bool verdict_changes(const Verdict *verdict)
{
    return verdict->chosen != verdict_loaders_choice(verdict);
}
