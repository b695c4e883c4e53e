/* Where wheels, conda and toolkits put a library. */
#pragma once

#include "base/list.h"
#include "host/machine.h"
#include "policy/catalog/libraries.h"

/* These append directories, which need not exist. */
void layout_of_site(Machine *machine, const Library *library, const char *site, List *directories);
void layout_of_prefix(Machine *machine, const Library *library, const char *prefix,
                      List *directories);
void layout_of_roots(Machine *machine, const Library *library, const List *roots,
                     List *directories);
