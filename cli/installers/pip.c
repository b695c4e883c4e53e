#include "cli/installers/pip.h"

#include "base/path.h"
#include "base/text.h"
#include "host/files.h"

/* No option or variable undoes these settings of pip.conf. */
static bool installs_elsewhere(Resolution *resolution, const List *command)
{
    Arena *arena = resolution->arena;
    const char *const keys[] = {"target", "prefix", "root"};
    resolution_ask(resolution,
                   command_with(arena, &(List){command->items, 3}, "config", "list", NULL));
    List lines = string_split(arena, resolution->printed.output, "\n");
    resolution->failure = NULL;
    FOR_EACH (const char, line, &lines)
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            if (after_prefix(line, format(arena, "global.%s=", keys[i])) ||
                after_prefix(line, format(arena, "install.%s=", keys[i])))
                resolution->failure =
                    format(arena, "was not made, as its setting %s sends packages elsewhere", line);
    resolution->printed.output = "";
    return resolution->failure;
}

void pip_resolve(Resolution *resolution, const List *command)
{
    Arena *arena = resolution->arena;
    if (installs_elsewhere(resolution, command))
        return;
    const char *path = path_join(arena, resolution->directory, "report.json");
    if (!resolution_ask(resolution,
                        command_with(arena, command, "--dry-run", "--report", path, NULL))) {
        /* pip has had both since 22.2. */
        if (resolution_lacks_option(resolution, "--dry-run"))
            list_add(arena, &resolution->commands, command);
        return;
    }
    Text report = {.arena = arena};
    file_read(path, (size_t)1 << 30, &report);
    List pins = {0};
    FOR_EACH_JSON (item,
                   json_member(resolution_read(resolution, text_string(&report)), "install")) {
        const char *name = json_text(json_member(item, "metadata"), "name");
        const char *version = json_text(json_member(item, "metadata"), "version");
        resolution_add(resolution, (PackageChange){name, version});
        list_add(arena, &pins, format(arena, "%s==%s", name, version));
    }
    resolution_add_exact_install(resolution, command, &pins);
}

List pip_download_command(const Resolution *resolution, const List *command)
{
    List download = {0};
    FOR_EACH (const char, word, command)
        if (!equal(word, "--force-reinstall"))
            list_add(resolution->arena, &download, download.count == 3 ? "download" : word);
    return command_with(resolution->arena, &download, "--dest", resolution->directory, NULL);
}
