/* The entry points that ld.so calls. <link.h> declares them. */
#pragma once

#include "audit/glibc/auditors.h"

Auditor module_hooks(void);
