/* What stops a plan before anything is tried. */
#pragma once

#include "cli/fix/plan.h"
#include "cli/fix/territory.h"

/* Whether the plan's installer is there to be run, on an environment that is its to change. False
 * after a complaint. */
bool installer_is_usable(const Plan *plan, const Territory *territory);

/* False after a complaint. */
bool all_is_writable(const Plan *plan, const Territory *territory);

/* Keeps other runs of `fix` out until this one ends. False after a complaint. */
bool take_turn(const Territory *territory);
