/* What happens once an object is really mapped. A search proves nothing: it may be an RTLD_NOLOAD
 * probe, or part of a dlopen that fails and is rolled back. */
#pragma once

#include "audit/records.h"

void arrival(Record *record);
void departure(Record *record);

/* The objects of one dlopen, or of the start-up, are all mapped. */
void arrivals_complete(void);
