/* A family comes from one install. All that the rules say of families is here. */
#pragma once

#include "base/list.h"
#include "policy/decide/candidate.h"
#include "policy/decide/copy.h"
#include "policy/decide/decision.h"

/* Before the candidates are assessed: brings in and marks those beside a loaded member. */
void family_locate(Decision *decision);

/* Once some parts of cuDNN are loaded, the others must be of their release. */
bool rule_one_release(Decision *decision);

/* A later member comes from beside an earlier one. */
bool rule_family(Decision *decision);

/* The first copy beside a loaded member that can serve, or NULL. */
Candidate *family_neighbour(const Decision *decision);

/* For the first member: whether another in the pool has all its relatives beside it, and more. */
bool family_is_partial(const Decision *decision, const Candidate *candidate, const List *pool);

/* Whether it is a fault for two loaded copies to be of different releases. */
bool family_must_share_release(const Copy *a, const Copy *b);
