#include "cli/fix/plan.h"

#include "base/arena.h"
#include "base/path.h"
#include "base/requirements.h"
#include "base/text.h"
#include "cli/common/enabling.h"
#include "cli/common/target.h"
#include "cli/fix/pin_keeping.h"
#include "host/files.h"
#include "host/packages.h"
#include "policy/advice/hint.h"
#include "policy/advice/uv_lock.h"

bool finding_is_open(const Finding *finding)
{
    return !finding->folded && (!finding->fixed || finding->advice.remedy.steps.count);
}

static bool same_text(const char *a, const char *b)
{
    return a == b || equal(a, b);
}

static const Step *same_step(const List *steps, const Step *step)
{
    FOR_EACH (const Step, other, steps)
        if (other->kind == step->kind && equal(other->name, step->name) &&
            same_text(other->value, step->value) && same_text(other->index, step->index))
            return other;
    return NULL;
}

static bool rules_out(Arena *arena, const Step *a, const Step *b)
{
    const char *version = step_exact_version(b);
    return a->kind == STEP_REMOVE || (a->value && version && b->kind != STEP_REMOVE &&
                                      !specifiers_allow(arena, a->value, version));
}

static const char *clash_with_plan(const Plan *plan, const List *steps)
{
    Arena *arena = plan->checkup->arena;
    FOR_EACH (const Step, step, steps) {
        if (same_step(&plan->package_steps, step))
            continue;
        FOR_EACH (const Step, planned, &plan->package_steps)
            if (equal(planned->name, step->name) &&
                (rules_out(arena, planned, step) || rules_out(arena, step, planned)))
                return format(arena, "the plan has another use for %s; run fix again afterwards",
                              step->name);
    }
    return NULL;
}

/* A lock file says where each of its packages comes from. */
static bool is_locked(const Plan *plan, const char *name)
{
    if (plan->installer.manager != MANAGER_UV_PROJECT)
        return plan->installer.lock != NULL;
    UvLock lock = uv_lock_read(plan->checkup->arena, plan->installer.lock);
    return uv_lock_find(&lock, name, NULL) != NULL;
}

/* An index may well have something else under the same name. */
static const char *not_from_an_index(const Plan *plan, const List *steps)
{
    Arena *arena = plan->checkup->arena;
    FOR_EACH (const Step, step, steps) {
        const Package *wheel = installer_wheel(&plan->installer, step->name);
        if (wheel && (step->kind == STEP_REINSTALL || step->kind == STEP_REBUILD) &&
            !is_locked(plan, step->name) && !installer_uses_conda(&plan->installer, step) &&
            file_exists(path_join(arena, wheel->metadata, "direct_url.json")))
            return format(arena, "%s came from a file or a URL; install it again from there",
                          step->name);
    }
    return NULL;
}

static void plan_packages(Plan *plan, PlanItem *item, const List *steps)
{
    Arena *arena = plan->checkup->arena;
    item->obstacle = script_for(&plan->installer, steps).by_hand;
    if (!item->obstacle)
        item->obstacle = pin_in_the_way(arena, plan->checkup->inventory, steps);
    if (!item->obstacle)
        item->obstacle = not_from_an_index(plan, steps);
    if (!item->obstacle)
        item->obstacle = clash_with_plan(plan, steps);
    if (item->obstacle)
        return;
    FOR_EACH (const Step, step, steps) {
        const Step *planned = same_step(&plan->package_steps, step);
        list_add(arena, &plan->package_steps, planned ? NULL : step);
        list_add(arena, &item->steps, planned ? planned : step);
    }
}

static void plan_enabling(Plan *plan, PlanItem *item)
{
    Arena *arena = plan->checkup->arena;
    Target *target = plan->checkup->target;
    const char *prefix = target->context.environment.prefix;
    if (!prefix || target->file || target->directory ||
        !enablement_of(target, false).enabling_would_help)
        return;
    Remedy remedy = remedy_of(arena, (Step){STEP_ENABLE, prefix});
    if (!plan->enable && remedy.steps.count)
        plan->enable = remedy.steps.items[0];
    list_add(arena, &item->steps, plan->enable);
}

Plan plan_make(Checkup *checkup)
{
    Plan plan = {checkup, installer_find(checkup->context)};
    FOR_EACH (const Finding, finding, &checkup->findings) {
        PlanItem *item = finding_is_open(finding) ? ARENA_NEW(checkup->arena, PlanItem) : NULL;
        if (!item)
            continue;
        item->finding = finding;
        list_add(checkup->arena, &plan.items, item);

        /* A remedy is carried out whole, or left whole. */
        const List *steps = &finding->advice.remedy.steps;
        size_t on_packages = 0;
        size_t on_module = 0;
        FOR_EACH (const Step, step, steps) {
            on_packages += step_changes_packages(step);
            on_module += step->kind == STEP_TURN_ON || step->kind == STEP_ENABLE;
        }
        if (on_packages && on_packages == steps->count)
            plan_packages(&plan, item, steps);
        else if (on_module && on_module == steps->count)
            plan_enabling(&plan, item);
    }
    if (plan.package_steps.count)
        plan.script = script_for(&plan.installer, &plan.package_steps);
    return plan;
}

bool plan_is_empty(const Plan *plan)
{
    return !plan->package_steps.count && !plan->enable;
}

const char *plan_tool(const Plan *plan)
{
    const List *first = plan->script.commands.count ? plan->script.commands.items[0] : NULL;
    return first && !list_has_string(first, "-m") ? first->items[0] : "pip";
}
