/* How two copies compare, and when one may take the place of another. */
#pragma once

#include "policy/decide/candidate.h"
#include "policy/decide/copy.h"
#include "policy/decide/decision.h"

/* Its CUDA major, or 0. */
int major_of(const Decision *decision, const Copy *copy);

/* True unless both are known, and differ. */
bool same_major(const Decision *decision, const Copy *a, const Copy *b);

/* By version where both are known, else if the first exports all that the second does. */
bool as_new_as(const Decision *decision, const Copy *a, const Copy *b);
bool same_release(const Decision *decision, const Copy *a, const Copy *b);

/* Returns the offer if it may replace the wanted copy, else NULL, noting if it is too old. With no
 * wanted copy, it must be as new as the version in the request's name. */
Candidate *try_replacement(Decision *decision, Candidate *offer, const Candidate *wanted);

/* The first loaded copy that may, or NULL. */
Candidate *try_loaded_replacements(Decision *decision, const Candidate *wanted);
