#include "policy/decide/rule_soname.h"

#include "policy/decide/candidate.h"
#include "policy/decide/comparison.h"
#include "policy/decide/ranking.h"
#include "policy/decide/verdict.h"

bool rule_soname(Decision *decision)
{
    Choice choice = choose(decision);
    if (!choice.candidate)
        return decision_give_up(decision);
    /* A copy loaded under another name, as wheels rename theirs, serves if it is as new. */
    Candidate *loaded =
        choice.candidate->loaded ? NULL : try_loaded_replacements(decision, choice.candidate);
    if (!loaded)
        return decision_answer(decision, choice);
    pass_over(choice.candidate, LOSS_GAVE_WAY);
    return decision_answer(decision, (Choice){loaded, WHY_LOADED});
}
