/* What the user is told, on stderr and in the trace. */
#pragma once

#include "host/search.h"
#include "policy/config/policy.h"
#include "policy/decide.h"
#include "policy/resolver.h"

bool notices_want_every_reason(void);

void notice_policy(Resolver *resolver, Mode mode);
void notice_verdict(Resolver *resolver, const Query *query, const Verdict *verdict, Mode mode);
void notice_load(Resolver *resolver, const Copy *copy, long space);
void notice_duplicate(Resolver *resolver, const Copy *first, const Copy *second);
void notice_split(Resolver *resolver, const Copy *first, const Copy *second);
void notice_missing_symbol(Resolver *resolver, const Requester *requester, const char *needed,
                           const char *symbol, const Copy *loaded);
