#include "cli/installers/uv_sync.h"

#include "base/text.h"
#include "cli/installers/uv.h"
#include "cli/installers/uv_lock.h"

/* The lock's packages that the steps are about, and installed ones that they move. */
static List what_moves(const Resolution *resolution, const UvLock *old, const UvLock *lock)
{
    Arena *arena = resolution->arena;
    List names = {0};
    FOR_EACH (const Step, step, resolution->steps)
        list_add(arena, &names, step->name);
    FOR_EACH (const LockedPackage, package, &lock->packages)
        if (package->index && records_named(resolution->records, package->name).count &&
            !uv_lock_find(old, package->name, format(arena, "==%s", package->version)))
            list_add(arena, &names, package->name);
    return names;
}

static bool is_part_of_cure(const Resolution *resolution, const UvLock *lock, const List *moving,
                            const char *name)
{
    /* The project's lines say which extras of a package are wanted. */
    List needs = uv_lock_direct_needs(lock);
    FOR_EACH (const LockedPackage, package, &lock->packages) {
        if (!equal(package->name, name))
            continue;
        if (package->directory && records_named(resolution->records, name).count)
            return true;
        FOR_EACH (const char, root, moving)
            if (uv_lock_leads_to(lock, &(LockedNeed){.name = root}, package, &(List){0}))
                return true;
        FOR_EACH (const LockedNeed, need, &needs)
            if (list_has_string(moving, need->name) &&
                uv_lock_leads_to(lock, need, package, &(List){0}))
                return true;
    }
    return false;
}

void uv_resolve_sync(Resolution *resolution, const List *command, const List *in_copy)
{
    Arena *arena = resolution->arena;
    const cJSON *changes =
        json_member(json_member(uv_dry_run(resolution, in_copy), "sync"), "changes");
    /* The first releases that answer in JSON leave the packages out. */
    resolution->is_partial |= !changes;
    UvLock old = uv_lock_read(arena, resolution->installer->lock);
    UvLock lock = uv_lock_read(
        arena, format(arena, "%s%s", resolution->copy_root, resolution->installer->lock));
    List moving = what_moves(resolution, &old, &lock);

    /* A sync would also add groups that the user left out, and undo what they installed by hand. */
    List spared = {0};
    List *exact = ARENA_COPY(arena, command_with(arena, command, NULL));
    FOR_EACH_JSON (item, changes) {
        const char *name = json_text(item, "name");
        if (name && !list_has_string(&spared, name) &&
            !is_part_of_cure(resolution, &lock, &moving, name)) {
            list_add(arena, &spared, name);
            command_add(arena, exact, "--no-install-package", name, NULL);
        }
    }
    uv_add_changes(resolution, changes, &spared);
    list_add(arena, &resolution->commands, exact);
}
