/* What the cures say, on stderr and in the trace. A cause completes "... because". */
#pragma once

#include "demand.h"
#include "restart.h"

void tell_restart(const Start *start, const Demand *demand, const Handover *next);
void tell_aside(const Start *start, const char *cause, bool warn);
void tell_no_cure(const Start *start, const char *cause, const char *obstacle, bool warn);
