/* Which missing libraries are worth a word. */
#pragma once

#include "policy/catalog/libraries.h"
#include "policy/decide/verdict.h"

/* For a needed library that will not load. `optional` is whether the program can carry on without
 * the requester, as after a dlopen. */
bool rule_warn(const char *requester, const Library *library, const Verdict *verdict,
               bool optional);
