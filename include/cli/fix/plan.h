/* One plan for all the findings of a checkup. */
#pragma once

#include "base/list.h"
#include "cli/check/findings.h"
#include "cli/fix/area.h"
#include "cli/installers/installer.h"
#include "cli/subject/package_records.h"
#include "policy/advice/remedy.h"

/* What becomes of one finding. */
typedef struct {
    const Finding *finding;
    List steps; /* of the plan's, those that are for this; none if it is left to the user */
    const char *obstacle; /* why its remedy is not carried out, if that is not plain; or NULL */
} PlanItem;

typedef struct {
    Checkup *checkup;
    Installer installer;
    Area area;
    const Records *records; /* NULL if no cure is about packages */
    List items;
    List package_steps;
    Script script;      /* that carries those out */
    const Step *enable; /* NULL unless the module is to be turned on */
} Plan;

/* `refused` are PlanItem: findings whose cures have turned out to meet an obstacle. */
Plan plan_make(Checkup *checkup, const List *refused);
bool plan_is_empty(const Plan *plan);

/* Why an item's cure is left to the user, given a List of Protected, and what they can do. */
const char *refusal_text(const Plan *plan, const PlanItem *item, const List *in_the_way);

/* The installer, as its users call it. */
const char *plan_tool(const Plan *plan);

/* False for a finding that the module fixes, where the module is on. */
bool finding_is_open(const Finding *finding);
