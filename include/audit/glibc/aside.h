/* Stepping aside, where nothing else helps: the program restarts with the module out of LD_AUDIT,
 * and so with no policy. Other auditors stay. The module is preloaded instead, only so that its
 * constructor can put the variables back and the program's children are audited again. */
#pragma once

#include "audit/glibc/restart.h"
#include "audit/glibc/start.h"

/* Fills in the next generation's settings, or returns why the module cannot be moved. */
const char *aside_prepare(const Start *start, Handover *next, RestartVariables *settings);
