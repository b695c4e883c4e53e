/* Making start-up libraries' thread-local storage with the thread, as glibc does with no auditor.
 *
 * With one, a global-dynamic block is made at its first use, by malloc. If that use is in a signal
 * handler which has interrupted malloc, the thread deadlocks. If it is libstdc++ throwing
 * std::bad_alloc, the program is aborted. One static relocation is enough to have a block made
 * early, so each library is given one. Its code, and how it reaches its storage, stay the same. */
#pragma once

#include "audit/glibc/start.h"
#include "audit/glibc/tls_demand.h"

/* Call after counting each object. It acts after the last, on as many blocks as fit in `spare`
 * bytes, and on those that the demand has counted for this purpose. */
void make_storage_early(const Start *start, const Demand *demand, size_t spare);

/* The loader answers to this name from now on, whichever file it takes for it. */
void note_start_up_request(const Start *start, const char *name);
