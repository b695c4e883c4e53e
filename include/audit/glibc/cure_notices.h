/* What the cures say, on stderr and in the trace. A cause completes "... because". */
#pragma once

#include "audit/glibc/restart.h"
#include "audit/glibc/start.h"
#include "audit/glibc/tls_demand.h"

void notice_restart(const Start *start, const Demand *demand, const Handover *next);
void notice_aside(const Start *start, const char *cause, bool warn);
void notice_no_cure(const Start *start, const char *cause, const char *obstacle, bool warn);
