/* Room for the start-up libraries' static thread-local storage.
 *
 * Short of it, a program stops with "cannot allocate memory in static TLS block", at start-up or
 * at a later dlopen that finds the reserve spent. Tunables enlarge the reserve, but it comes out of
 * every thread's stack, so each process gets what it needs and little more. */
#pragma once

#include "audit/glibc/restart.h"
#include "audit/glibc/start.h"
#include "audit/glibc/tls_demand.h"

/* Whether dlopen would find less in reserve than it would with no auditor. */
bool room_is_short(const Demand *demand, const Handover *granted);

/* How many more bytes could be taken before that is so. */
size_t room_spare(const Demand *demand, const Handover *granted);

/* Whether the program cannot even start, unless the user has enlarged the reserve. */
bool room_is_fatally_short(const Demand *demand, const Handover *granted);

/* Sets what the next generation is granted, and returns its GLIBC_TUNABLES. */
const char *room_grant(const Start *start, const Demand *demand, Handover *next);
