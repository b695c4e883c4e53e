/* Keeps a library loaded until exit. */
#pragma once

#include "audit/records.h"

/* Call from la_objopen. The library is pinned when its constructors run. */
void pin_arrange(Record *record);

/* Call from la_objclose: a dlopen that fails runs no constructors. */
void pin_cancel(const Record *record);
