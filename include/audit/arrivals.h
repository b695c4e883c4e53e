/* What happens once an object is really mapped. A search proves nothing: it may be an RTLD_NOLOAD
 * probe, or part of a dlopen that fails and is rolled back. */
#pragma once

#include <link.h>
#include <stdbool.h>

void arrival(const struct link_map *map, Lmid_t space);

/* These two may be called without the loader's lock. A thread that is loading has it. */
void departure(void);
bool this_thread_is_loading(void);

/* The objects of this thread's dlopen, or of the start-up, are all mapped. */
void arrivals_complete(void);
