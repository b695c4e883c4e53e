#include "cli/installers/uv_sources.h"

#include <string.h>

#include "base/text.h"
#include "cli/common/toml.h"
#include "cli/installers/manifest.h"
#include "cli/installers/steps.h"
#include "host/files.h"
#include "policy/advice/labels.h"

static const Toml *index_at(const Toml *manifest, const char *url)
{
    return manifest_index_at(toml_items(manifest, "tool.uv.index"), url);
}

static const Toml *source_of(Arena *arena, const Toml *manifest, const char *name)
{
    return manifest_item(arena, toml_items(manifest, "tool.uv.sources"), name);
}

/* A member's index hides the workspace's of the same name, so all of theirs count. */
static const char *free_name(const Installer *installer, const Lock *lock, const char *url)
{
    Arena *arena = lock->arena;
    List indexes = {0};
    list_add_all(arena, &indexes,
                 toml_items(toml_read(arena, installer->manifest), "tool.uv.index"));
    FOR_EACH (const LockedPackage, package, &lock->packages) {
        const char *path = lock_manifest(arena, installer->manifest, package);
        if (path)
            list_add_all(arena, &indexes, toml_items(toml_read(arena, path), "tool.uv.index"));
    }
    return manifest_name_for_index(arena, &indexes, url);
}

static bool takes_table(const Toml *manifest, const char *keys)
{
    const char *const levels[] = {"tool", "tool.uv", keys};
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        const Toml *level = toml_find(manifest, levels[i]);
        if (level && level->is_inline)
            return false;
    }
    return true;
}

/* Whether sed and TOML both take the name as it stands. */
static bool is_plain_name(const char *name)
{
    for (; *name; name++)
        if (!is_digit(*name) && (to_lower(*name) < 'a' || to_lower(*name) > 'z') &&
            !strchr("-_.", *name))
            return false;
    return true;
}

/* sed's words for adding a table, unless a line that starts like `mark` is there. Another hint, or
 * this one pasted twice, may have added it since. */
static const char *appending(Arena *arena, const char *path, const char *mark, const char *table)
{
    const char *end = strstr(file_text(arena, path, 4096), "\r\n") ? "\\r\\n" : "\\n";
    Text text = {.arena = arena};
    text_format(&text, "\\|\\n%s|!s|$|%s", mark, end);
    List lines = string_split(arena, table, "\n");
    FOR_EACH (const char, line, &lines)
        text_format(&text, "%s%s", line, end);
    return format(arena, "%s|", text_string(&text));
}

void uv_source_commands(const Installer *installer, const Lock *lock, const char *member,
                        const Step *step, Script *script)
{
    Arena *arena = lock->arena;
    const Toml *inner = toml_read(arena, member);
    /* The workspace's sources hold for each member, but cannot name a member's index. */
    bool in_member = index_at(inner, step->index) || source_of(arena, inner, step->name);
    const char *path = in_member ? member : installer->manifest;
    const Toml *top = toml_read(arena, installer->manifest);
    const Toml *manifest = in_member ? inner : top;
    const Toml *index = index_at(manifest, step->index);
    index = index ? index : index_at(top, step->index);
    const char *name = index ? toml_text(index, "name") : free_name(installer, lock, step->index);
    const Toml *source = source_of(arena, manifest, step->name);
    /* An index with no name serves every package. */
    if (source ? equal(toml_text(source, "index"), name) : !name)
        return;

    if (source || !is_plain_name(name) || !takes_table(manifest, "tool.uv.sources") ||
        (!index && !takes_table(manifest, "tool.uv.index"))) {
        script->by_hand = format(
            arena,
            "in %s, %smake %s the source of %s in tool.uv.sources, ask for %s, then run `uv sync`",
            path_for_reader(installer->context, path),
            index ? ""
                  : format(arena, "add %s to tool.uv.index with explicit = true, ", step->index),
            index ? format(arena, "the index at %s", step->index) : "it", step->name,
            step_requirement(arena, step));
        return;
    }
    List *command = script_add(arena, script, NULL, "sed", "-zi", "--follow-symlinks", NULL);
    const char *url = format(arena, "url = \"%s\"", step->index);
    const char *table =
        format(arena, "[[tool.uv.index]]\nname = \"%s\"\n%s\nexplicit = true", name, url);
    if (!index)
        command_add(arena, command, "-e", appending(arena, path, url, table), NULL);
    table = format(arena, "[tool.uv.sources.%s]\nindex = \"%s\"", step->name, name);
    const char *header = format(arena, "\\[tool.uv.sources.%s]", step->name);
    command_add(arena, command, "-e", appending(arena, path, header, table),
                command_path(installer->context, path), NULL);
}
