/* Keeps a library loaded until exit. */
#pragma once

#include <link.h>

/* Call from la_objopen. The library is pinned when its constructors run. */
void pin_arrange(const struct link_map *map, Lmid_t space);

/* Call from la_objclose: a dlopen that fails runs no constructors. Changes nothing for a library
 * whose constructors have run, and so needs no lock at exit. */
void pin_cancel(const struct link_map *map);
