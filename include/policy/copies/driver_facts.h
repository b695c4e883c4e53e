/* Whether a copy of the driver can work on this machine. */
#pragma once

#include "policy/copies/context.h"
#include "policy/decide/candidate.h"
#include "policy/decide/copy.h"

/* LOSS_NONE, or one for which loss_is_drivers() holds. */
Loss copy_driver_flaw(Context *context, const Copy *copy);
