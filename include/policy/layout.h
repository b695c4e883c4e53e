/* Where wheels, conda and toolkits put a library. */
#pragma once

#include "base/list.h"
#include "policy/catalog/libraries.h"
#include "policy/resolver.h"

/* These append directories, which need not exist. */
void layout_of_site(Resolver *resolver, const Library *library, const char *site,
                    List *directories);
void layout_of_prefix(Resolver *resolver, const Library *library, const char *prefix,
                      List *directories);
void layout_of_roots(Resolver *resolver, const Library *library, const List *roots,
                     List *directories);
