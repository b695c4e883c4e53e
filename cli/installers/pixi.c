#include "cli/installers/pixi.h"

#include "base/path.h"
#include "base/text.h"
#include "host/files.h"

/* pixi leaves another tool's wheel alone, unless the lock file has one by that name. */
static bool is_pixis(Arena *arena, const Record *record)
{
    Text tool = {.arena = arena};
    file_read(path_join(arena, record->path, "INSTALLER"), 64, &tool);
    return record->kind == RECORD_CONDA || after_prefix(text_string(&tool), "uv-pixi");
}

void pixi_resolve(Resolution *resolution, const List *command, const char *manifest_copy)
{
    Arena *arena = resolution->arena;
    List list = command_with(arena, &(List){0}, "pixi", "list", "--json", "--frozen",
                             "--no-install", "--manifest-path", manifest_copy, "-e",
                             resolution->installer->environment, NULL);
    if (!resolution_ask(resolution, list))
        return;
    List locked = {0};
    FOR_EACH_JSON (item, resolution_read(resolution, resolution->printed.output)) {
        const char *version = json_text(item, "version");
        PackageChange change = {json_text(item, "name"), version ? version : "",
                                json_text(item, "build"), equal(json_text(item, "kind"), "conda")};
        List installed = change.name ? records_named(resolution->records, change.name) : (List){0};
        bool is_there = false;
        FOR_EACH (const Record, record, &installed) {
            if (change.is_conda == (record->kind == RECORD_CONDA))
                list_add(arena, &locked, record);
            is_there |= change_brings(&change, record) && is_pixis(arena, record);
        }
        if (!is_there)
            resolution_add(resolution, change);
    }
    FOR_EACH (const Record, record, &resolution->records->packages)
        if (!list_has(&locked, record) && is_pixis(arena, record))
            resolution_add(resolution,
                           (PackageChange){record->name, .is_conda = record->kind == RECORD_CONDA});
    list_add(arena, &resolution->commands, command);
}
