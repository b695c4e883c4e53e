/* Has the installer say what a plan would change, without changing anything. */
#pragma once

#include "base/list.h"
#include "cli/fix/plan.h"
#include "policy/advice/installer.h"

typedef struct {
    const char *output;
    /* Of the packages that may change, among other words. */
    List names;
    bool may_change_any; /* the installer did not tell */
    List manifests;      /* of Change: the project's files, but for its lock, as they will be */
} Preview;

/* Uses a directory of its own. False after a complaint. */
bool preview_run(const Plan *plan, const char *directory, Preview *preview);

/* The plan's commands as they are run: with the constraints that preview_run left in the
 * directory. */
Script script_to_run(const Plan *plan, const char *directory);
