/* In the order of docs/choosing.md. */
#include "policy/decide/decide.h"

#include "base/list.h"
#include "base/version.h"
#include "policy/decide/candidate.h"
#include "policy/decide/fitness.h"
#include "policy/decide/rule_driver.h"
#include "policy/decide/rule_duplicates.h"
#include "policy/decide/rule_family.h"
#include "policy/decide/rule_named.h"
#include "policy/decide/rule_policy.h"
#include "policy/decide/rule_probe.h"
#include "policy/decide/rule_soname.h"
#include "policy/decide/rule_unversioned.h"

static void apply_rules(Decision *decision)
{
    /* The first that applies gives the answer. */
    (void)(rule_driver(decision) || rule_policy(decision) || rule_one_release(decision) ||
           rule_named(decision) || rule_family(decision) || rule_unversioned(decision) ||
           rule_soname(decision));
    /* Either of these may then refuse it. */
    (void)(rule_probe(decision) || rule_duplicates(decision));
}

static void give_remaining_reasons(Decision *decision)
{
    FOR_EACH (Candidate, candidate, &decision->candidates) {
        bool has_soname = !decision->abi.count || version_equal(candidate->copy.abi, decision->abi);
        if (candidate != decision->verdict.chosen)
            pass_over(candidate, has_soname ? LOSS_OUTRANKED : LOSS_OTHER_SONAME);
        else if (loss_is_mild(candidate->loss))
            candidate->loss = LOSS_NONE;
    }
}

Verdict decide(Arena *arena, const Situation *situation)
{
    Decision decision = {
        .arena = arena,
        .situation = situation,
        .request = &situation->request,
        .rules = &situation->rules,
        .inspector = situation->inspector,
        .abi = situation->request.parsed.abi,
    };
    list_add_all(arena, &decision.candidates, &situation->candidates);
    family_locate(&decision);
    assess(&decision, &decision.candidates);
    apply_rules(&decision);
    if (situation->thorough)
        decision_widen(&decision);
    give_remaining_reasons(&decision);
    decision.verdict.candidates = decision.candidates;
    return decision.verdict;
}
