#include "cli/fix/restore.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/faults.h"
#include "base/list.h"
#include "base/map.h"
#include "base/path.h"
#include "base/requirements.h"
#include "base/text.h"
#include "cli/common/output.h"
#include "cli/common/saving.h"
#include "cli/fix/tree.h"
#include "host/files.h"
#include "host/links.h"
#include "host/packages.h"

typedef struct {
    Arena *arena;
    const Territory *territory;
    const Backup *backup;
    const Attempt *attempt; /* NULL if it was an earlier run's */
    Map before;             /* from a path to its Remembered */
    Map installed;          /* the files of packages that the installer added */
    Map unrelated;          /* those of packages that the user has added since */
    const char *aside;      /* the directory for what is set aside, once there is one */
    size_t failures;
} Restoration;

static void fail(Restoration *work, const char *action, const char *path)
{
    if (!work->failures++)
        complain("cannot %s %s: %s", action, path, strerror(errno));
}

/* Python makes these again as it needs them. */
static bool is_bytecode(const char *path)
{
    return strstr(path, "/__pycache__") != NULL;
}

static bool set_aside(Restoration *work, const char *path)
{
    Arena *arena = work->arena;
    if (is_bytecode(path) || !file_exists(path) || is_directory(path))
        return true;
    if (!work->aside)
        work->aside =
            mkdtemp((char *)format(arena, "%s/cudaaudit-set-aside-XXXXXX", work->territory->home));
    const char *inside = path_within(path, work->territory->home);
    const char *to = work->aside ? path_join(arena, work->aside, inside ? inside : path + 1) : NULL;
    return to && make_parents(arena, to) && link_or_copy(arena, path_follow(arena, path), to);
}

static void sort_new_packages(Restoration *work)
{
    List packages = territory_packages(work->territory);
    FOR_EACH (const Package, package, &packages) {
        if (map_get(&work->before, package->metadata))
            continue;
        const List *names = &work->backup->names;
        bool planned =
            (work->attempt && work->attempt->preview->may_change_any) ||
            list_has_string(names, package->name) ||
            list_has_string(names, package_name(work->arena, package->name, strlen(package->name)));
        if (!planned)
            complain("%s was installed meanwhile, and stays", package->name);
        add_package_files(work->arena, package, planned ? &work->installed : &work->unrelated);
    }
}

/* Of a new file that no package lists. An installer that has just failed leaves many in a site. */
static bool new_file_may_be_users(const Restoration *work, const char *path)
{
    return !work->attempt || work->attempt->finished ||
           !territory_has_in_site(work->territory, path);
}

static void remove_new_entries(Restoration *work)
{
    List entries = territory_entries(work->territory);
    for (size_t i = entries.count; i-- > 0 && !fault_noted();) {
        const TreeEntry *entry = entries.items[i];
        const char *path = entry->path;
        const Remembered *old = map_get(&work->before, path);
        bool installed = map_get(&work->installed, path);
        if ((old && S_ISDIR(old->entry.mode) == S_ISDIR(entry->mode)) ||
            map_get(&work->unrelated, path) ||
            (!installed && !territory_is_exclusive(work->territory, path)))
            continue;
        bool may_be_users = !installed && new_file_may_be_users(work, path);
        if (S_ISDIR(entry->mode))
            rmdir(path);
        else if ((may_be_users && !set_aside(work, path)) || unlink(path) != 0)
            fail(work, "remove", path);
    }
}

static void put_back(Restoration *work, const Remembered *old)
{
    const char *path = old->entry.path;
    struct stat kept;
    struct stat now;
    if (lstat(old->kept, &kept) != 0) {
        fail(work, "find the old", path);
        return;
    }
    if (lstat(path, &now) == 0 && now.st_dev == kept.st_dev && now.st_ino == kept.st_ino)
        return;
    if (!work->attempt && !set_aside(work, path)) {
        fail(work, "set aside", path);
        return;
    }
    unlink(path);
    if (!make_parents(work->arena, path) || !link_or_copy(work->arena, old->kept, path))
        fail(work, "put back", path);
}

static bool text_may_be_users(const Restoration *work, const char *path, const char *content)
{
    if (!work->attempt)
        return true;
    FOR_EACH (const Change, manifest, &work->attempt->preview->manifests)
        if (equal(manifest->path, path))
            return !equal(manifest->content, content);
    return false;
}

static void put_back_texts(Restoration *work)
{
    List changes = {0};
    FOR_EACH (Change, old, &work->backup->texts) {
        Text now = {.arena = work->arena};
        bool exists = file_read(old->path, (size_t)1 << 30, &now) == 0;
        if (exists && equal(text_string(&now), old->content))
            continue;
        if (text_may_be_users(work, old->path, text_string(&now)) && !set_aside(work, old->path))
            fail(work, "set aside", old->path);
        else
            list_add(work->arena, &changes, old);
    }
    work->failures += !save_changes(work->arena, &changes);
}

/* An installer may change more than its dry run said, and those files were not kept. */
static bool all_is_back(Restoration *work)
{
    Map now = {0};
    List entries = territory_entries(work->territory);
    FOR_EACH (const TreeEntry, entry, &entries)
        map_put(work->arena, &now, entry->path, entry);
    FOR_EACH (const Change, text, &work->backup->texts)
        map_put(work->arena, &work->before, text->path, NULL);
    List different = {0};
    FOR_EACH (const Remembered, old, &work->backup->entries) {
        const TreeEntry *was = &old->entry;
        const TreeEntry *is = map_get(&now, was->path);
        if (S_ISDIR(was->mode) || is_bytecode(was->path) || !map_get(&work->before, was->path) ||
            (!work->attempt && !old->kept))
            continue;
        if (!is || is->size != was->size ||
            (!old->kept && was->size && is->modified != was->modified))
            list_add(work->arena, &different, was->path);
    }
    if (different.count)
        complain("the installer changed %s that its dry run had not named, such as %s; reinstall "
                 "the package that owns that",
                 counted(work->arena, different.count, "file", "files"),
                 (char *)different.items[0]);
    return !different.count;
}

bool restore(const Territory *territory, const Backup *backup, const Attempt *attempt)
{
    Arena *arena = territory->arena;
    /* What stopped the installer may have passed. */
    faults_clear();
    Restoration work = {arena, territory, backup, attempt};
    FOR_EACH (const Remembered, old, &backup->entries)
        map_put(arena, &work.before, old->entry.path, old);
    sort_new_packages(&work);
    remove_new_entries(&work);
    FOR_EACH (const Remembered, old, &backup->entries) {
        if (old->kept)
            put_back(&work, old);
        else if (S_ISDIR(old->entry.mode) && attempt)
            mkdir(old->entry.path, old->entry.mode & 07777);
    }
    put_back_texts(&work);
    if (work.aside)
        complain("set aside what may be yours, in %s", work.aside);
    if (work.failures || fault_noted()) {
        complain("not all is back; the old files are still in %s, and the next fix tries again",
                 backup->directory);
        return false;
    }
    bool whole = all_is_back(&work);
    backup_discard(arena, backup);
    return whole;
}
