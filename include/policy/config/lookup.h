/* Which policy file a process gets, and how far it is trusted. */
#pragma once

#include "host/environment.h"
#include "host/machine.h"
#include "policy/config/policy.h"

/* Finds and reads the policy of a process. `named` stands in for CUDAAUDIT_POLICY if not NULL. */
Policy policy_find(Machine *machine, const Environment *environment, const char *named);
