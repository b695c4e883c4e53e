#include "cli/installers/uv_lock.h"

#include <string.h>

#include "base/path.h"
#include "base/requirements.h"
#include "base/text.h"
#include "host/files.h"

/* The quoted string that follows the key, or NULL. */
static const char *quoted_after(Arena *arena, const char *line, const char *key)
{
    const char *start = strstr(line, key);
    start = start ? strchr(start, '"') : NULL;
    const char *end = start ? strchr(++start, '"') : NULL;
    return end ? string_slice(arena, start, (size_t)(end - start)) : NULL;
}

static void read_need(Arena *arena, const char *line, LockedNeed list, LockedPackage *package)
{
    LockedNeed *need = ARENA_NEW(arena, LockedNeed);
    list.name = quoted_after(arena, line, "{ name = ");
    if (!need || !list.name)
        return;
    *need = list;
    need->version = quoted_after(arena, line, ", version = ");
    const char *extras = strstr(line, ", extra = [");
    const char *end = extras ? strchr(extras, ']') : NULL;
    if (end)
        need->wanted_extras =
            string_split(arena, string_slice(arena, extras, (size_t)(end - extras)), "\"");
    list_add(arena, &package->needs, need);
}

static void read_field(Arena *arena, const char *line, LockedPackage *package)
{
    if (after_prefix(line, "name = "))
        package->name = quoted_after(arena, line, "=");
    else if (after_prefix(line, "version = "))
        package->version = quoted_after(arena, line, "=");
    else if (after_prefix(line, "source = { registry"))
        package->index = quoted_after(arena, line, "=");
    else if (after_prefix(line, "source = { "))
        package->source = quoted_after(arena, line, "=");
    if (after_prefix(line, "source = { editable") || after_prefix(line, "source = { virtual"))
        package->directory = package->source;
}

UvLock uv_lock_read(Arena *arena, const char *path)
{
    UvLock lock = {.arena = arena};
    Text text = {.arena = arena};
    file_read(path, (size_t)32 << 20, &text);
    List lines = string_split(arena, text_string(&text), "\r\n");
    LockedPackage *package = NULL;
    const char *table = "";
    Text conflicts = {.arena = arena};
    LockedNeed list = {0};
    FOR_EACH (const char, line, &lines) {
        table = *line == '[' ? line : table;
        if (equal(line, "[[package]]")) {
            package = ARENA_NEW(arena, LockedPackage);
            list_add(arena, &lock.packages, package);
        } else if (!package) {
            text_add(&conflicts, after_prefix(line, "    { package = ") ? line : "");
        } else if (after_prefix(table, "[package.metadata")) {
            continue;
        } else if (ends_with(line, " = [")) {
            const char *key = string_slice(arena, line, strlen(line) - strlen(" = ["));
            list = (LockedNeed){package};
            package->has_wheels |= equal(key, "wheels");
            list.extra = equal(table, "[package.optional-dependencies]") ? key : NULL;
            list.group = equal(table, "[package.dev-dependencies]") ? key : NULL;
        } else if (after_prefix(line, "    { name = ") && list.from == package) {
            read_need(arena, line, list, package);
        } else {
            read_field(arena, line, package);
        }
    }
    lock.conflicts = text_string(&conflicts);
    return lock;
}

const LockedPackage *uv_lock_find(const UvLock *lock, const char *name, const char *specifiers)
{
    FOR_EACH (const LockedPackage, package, &lock->packages)
        if (equal(package->name, name) &&
            (!specifiers ||
             (package->version && specifiers_allow(lock->arena, specifiers, package->version))))
            return package;
    return NULL;
}

List uv_lock_direct_needs(const UvLock *lock)
{
    List main = {0};
    List others = {0};
    FOR_EACH (const LockedPackage, package, &lock->packages)
        FOR_EACH (const LockedNeed, need, &package->needs)
            if (package->directory && package->name)
                list_add(lock->arena, need->extra || need->group ? &others : &main, need);
    list_add_all(lock->arena, &main, &others);
    return main;
}

const char *uv_lock_manifest(Arena *arena, const char *top, const LockedPackage *package)
{
    return package->directory
               ? path_tidy(arena, format(arena, "%s/%s/pyproject.toml", path_parent(arena, top),
                                         package->directory))
               : NULL;
}

bool uv_lock_sets_apart(const UvLock *lock, const LockedNeed *need)
{
    return (need->extra || need->group) &&
           strstr(lock->conflicts,
                  format(lock->arena, "{ package = \"%s\", %s = \"%s\" }", need->from->name,
                         need->extra ? "extra" : "group", need->extra ? need->extra : need->group));
}

static bool is_met_by(const LockedNeed *need, const LockedPackage *package)
{
    return equal(package->name, need->name) &&
           (!need->version || equal(package->version, need->version));
}

bool uv_lock_leads_to(const UvLock *lock, const LockedNeed *need, const LockedPackage *package,
                      const List *not_through)
{
    List queue = {0};
    list_add(lock->arena, &queue, need);
    for (size_t i = 0; i < queue.count; i++) {
        need = queue.items[i];
        if (is_met_by(need, package))
            return true;
        FOR_EACH (const LockedPackage, next, &lock->packages) {
            if (!is_met_by(need, next) || list_has_string(not_through, next->name))
                continue;
            FOR_EACH (const LockedNeed, further, &next->needs)
                if (!further->group && !list_has(&queue, further) &&
                    (!further->extra || list_has_string(&need->wanted_extras, further->extra)))
                    list_add(lock->arena, &queue, further);
        }
    }
    return false;
}
