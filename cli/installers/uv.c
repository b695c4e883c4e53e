#include "cli/installers/uv.h"

#include "base/text.h"

/* NULL if it fails, or is too old to answer in JSON. */
static const cJSON *dry_run(Resolution *resolution, const List *command)
{
    List dry = command_with(resolution->arena, command, "--dry-run", NULL);
    if (resolution_ask(resolution,
                       command_with(resolution->arena, &dry, "--output-format", "json", NULL)))
        return resolution_read(resolution, resolution->printed.output);
    if (resolution_lacks_option(resolution, "--output-format"))
        resolution_ask(resolution, dry);
    return NULL;
}

static void add_changes(Resolution *resolution, const cJSON *changes)
{
    FOR_EACH_JSON (item, changes)
        if (equal(json_text(item, "action"), "uninstalled"))
            resolution_add(resolution, (PackageChange){json_text(item, "name")});
    FOR_EACH_JSON (item, changes) {
        const char *version = json_text(item, "version");
        if (!equal(json_text(item, "action"), "uninstalled"))
            resolution_add(resolution,
                           (PackageChange){json_text(item, "name"), version ? version : ""});
    }
}

void uv_pip_resolve(Resolution *resolution, const List *command)
{
    Arena *arena = resolution->arena;
    const cJSON *answer = dry_run(resolution, command);
    add_changes(resolution, json_member(answer, "changes"));
    List pins = {0};
    FOR_EACH_JSON (item, json_member(answer, "changes"))
        if (!equal(json_text(item, "action"), "uninstalled") && json_text(item, "version"))
            list_add(arena, &pins,
                     format(arena, "%s==%s", json_text(item, "name"), json_text(item, "version")));
    if (answer)
        resolution_add_exact_install(resolution, command, &pins);
    else
        list_add(arena, &resolution->commands, command);
}

void uv_sync_resolve(Resolution *resolution, const List *command, const List *in_copy)
{
    const cJSON *answer = dry_run(resolution, in_copy);
    const cJSON *changes = json_member(json_member(answer, "sync"), "changes");
    /* The first releases that answer in JSON leave the packages out. */
    resolution->is_partial |= !changes;
    add_changes(resolution, changes);
    list_add(resolution->arena, &resolution->commands, command);
}
