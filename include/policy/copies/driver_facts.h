/* Whether a copy of the driver can work on this machine. */
#pragma once

#include "policy/copies/context.h"
#include "policy/decide/candidate.h"
#include "policy/decide/copy.h"

/* LOSS_STUB, LOSS_OUTDATED_DRIVER or LOSS_NONE. */
Loss copy_driver_flaw(Context *context, const Copy *copy);
