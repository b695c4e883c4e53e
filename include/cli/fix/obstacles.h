/* What stops a plan before anything is tried. */
#pragma once

#include "cli/fix/area.h"
#include "cli/fix/plan.h"

/* Whether the plan's installer is there to be run, on an environment that is its to change. False
 * after a complaint. */
bool installer_is_usable(const Plan *plan);

/* False after a complaint. */
bool all_is_writable(const Plan *plan);

/* Keeps other runs of `fix` out until this one ends. False after a complaint. */
bool take_turn(const Area *area);
