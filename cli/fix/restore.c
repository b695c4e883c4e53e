#include "cli/fix/restore.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/faults.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/common/output.h"
#include "cli/common/saving.h"
#include "cli/common/tree.h"
#include "cli/fix/backup.h"
#include "cli/fix/backup_notes.h"
#include "cli/fix/set_aside.h"
#include "host/files.h"

/* All is decided before anything is touched, as the times of directories are evidence. */
typedef struct {
    Arena *arena;
    const Aftermath *aftermath;
    List to_remove;   /* of TreeEntry, each directory before what it holds */
    Map to_set_aside; /* the paths of some of those */
    List to_put_back; /* of KeptFile */
    List lost;        /* paths */
    List unknown; /* paths of new packages' files, in directories that the backup does not cover */
    Map left;     /* the paths that stay as the user has them */
    SetAside aside;
    size_t failures;
} Restoration;

static void fail(Restoration *work, const char *action, const char *path)
{
    if (!work->failures++)
        complain("cannot %s %s: %s", action, path, strerror(errno));
}

static bool is_text(const Backup *backup, const char *path)
{
    FOR_EACH (const KeptText, text, &backup->texts)
        if (equal(text->path, path))
            return true;
    return false;
}

static void leave(Restoration *work, const char *path)
{
    while (map_add_new(work->arena, &work->left, path))
        path = path_parent(work->arena, path);
}

/* False if it is the user's, and so stays. */
static bool plan_removal(Restoration *work, const TreeEntry *entry)
{
    Author author = author_of(work->aftermath, entry);
    bool is_folder = S_ISDIR(entry->status.mode);
    /* A directory goes only if nothing is left in it. */
    if (author == BY_USER && !(is_folder && map_get(&work->aftermath->now.holders, entry->path))) {
        leave(work, entry->path);
        return false;
    }
    list_add(work->arena, &work->to_remove, entry);
    if (!is_folder && !is_bytecode(entry->path) && !map_get(&work->aftermath->kept, entry->path) &&
        !extent_covers(&work->aftermath->backup->extent, entry->path))
        list_add(work->arena, &work->unknown, entry->path);
    if (author == BY_EITHER && !is_folder)
        map_add_new(work->arena, &work->to_set_aside, entry->path);
    return true;
}

/* Those in the backup's directories, and those that new packages have anywhere else. */
static List new_entries(const Restoration *work)
{
    const Aftermath *aftermath = work->aftermath;
    const Extent *extent = &aftermath->backup->extent;
    List all = extent_entries(work->arena, extent, &extent->roots);
    FOR_EACH (const Package, record, &aftermath->added)
        FOR_EACH (const RecordedFile, file, &record->files)
            list_add(work->arena, &all, tree_entry(work->arena, file->path));
    List entries = {0};
    Map seen = {0};
    FOR_EACH (const TreeEntry, entry, &all)
        if (!map_get(&aftermath->kept, entry->path) && !is_text(aftermath->backup, entry->path) &&
            map_add_new(work->arena, &seen, entry->path))
            list_add(work->arena, &entries, entry);
    return entries;
}

static void plan_return(Restoration *work, const KeptFile *old)
{
    const Aftermath *aftermath = work->aftermath;
    const char *path = old->entry.path;
    const TreeEntry *now = tree_entry(work->arena, path);
    bool is_folder = S_ISDIR(old->entry.status.mode);
    if (is_text(aftermath->backup, path))
        return;
    if (is_unchanged(work->arena, old)) {
        bool has_users_mode = now && now->status.changed > aftermath->backup->ended_by &&
                              !map_get(&aftermath->going_back, path);
        if (now && now->status.mode != old->entry.status.mode && !has_users_mode)
            list_add(work->arena, &work->to_put_back, old);
    } else if (!is_folder && !is_kept_whole(old)) {
        /* It was written over in place. Installers do that only to what they list. */
        bool is_lost = now ? author_of(aftermath, now) == BY_INSTALLER
                           : old->kept && is_wanted_back(aftermath, old, true);
        if (is_lost && !is_bytecode(path))
            list_add(work->arena, &work->lost, path);
        else if (!is_bytecode(path))
            leave(work, path);
    } else if (!now && !is_wanted_back(aftermath, old, true)) {
        leave(work, path);
    } else if ((!now || plan_removal(work, now)) && is_wanted_back(aftermath, old, !now)) {
        list_add(work->arena, &work->to_put_back, old);
    }
}

/* From here on the times of directories are no evidence, should this run be killed as well. */
static bool note_intentions(Restoration *work)
{
    List paths = {0};
    FOR_EACH (const TreeEntry, entry, &work->to_remove)
        list_add(work->arena, &paths, entry->path);
    FOR_EACH (const KeptFile, old, &work->to_put_back)
        list_add(work->arena, &paths, old->entry.path);
    /* On a full disk, going back is what makes room. */
    if (!note_going_back(work->arena, work->aftermath->backup, &paths) && errno != ENOSPC &&
        errno != EDQUOT)
        fail(work, "write to", work->aftermath->backup->directories.items[0]);
    return !work->failures;
}

static void remove_new_entries(Restoration *work)
{
    for (size_t i = work->to_remove.count; i-- > 0;) {
        const TreeEntry *entry = work->to_remove.items[i];
        const char *path = entry->path;
        if (S_ISDIR(entry->status.mode))
            rmdir(path);
        else if (map_get(&work->to_set_aside, path) && !set_aside(&work->aside, path, path))
            fail(work, "set aside", path);
        else if (unlink(path) != 0 && errno != ENOENT)
            fail(work, "remove", path);
    }
}

/* A copy that is cut short must not pass for the user's file, so it is made in the backup. */
static bool bring_back(Arena *arena, const KeptFile *old)
{
    const char *draft = format(arena, "%s~", old->kept);
    unlink(draft);
    return (link_or_copy(arena, old->kept, draft) && rename(draft, old->entry.path) == 0) ||
           (errno == EXDEV && copy_file(arena, old->kept, old->entry.path));
}

static void put_back(Restoration *work, const KeptFile *old)
{
    const char *path = old->entry.path;
    const FileStatus *status = &old->entry.status;
    /* A new directory that has the user's files in it stays in the way. */
    if (!S_ISDIR(status->mode) && map_get(&work->left, path) && is_directory(path))
        return;
    if (!is_unchanged(work->arena, old)) {
        if (!make_parents(work->arena, path) ||
            !(S_ISDIR(status->mode) ? mkdir(path, 0700) == 0 : bring_back(work->arena, old))) {
            fail(work, "put back", path);
            return;
        }
        /* Only root can give a file away. */
        if (!S_ISREG(status->mode) && lchown(path, status->owner, status->group) != 0)
            errno = 0;
    }
    FileStatus now;
    if (link_status(path, &now) == 0 && now.mode != status->mode)
        chmod(path, status->mode & 07777);
    if (!is_unchanged(work->arena, old) || link_status(path, &now) != 0 || now.mode != status->mode)
        fail(work, "put back", path);
}

static void put_back_texts(Restoration *work)
{
    const Aftermath *aftermath = work->aftermath;
    List changes = {0};
    FOR_EACH (const KeptText, text, &aftermath->backup->texts) {
        Text now = {.arena = work->arena};
        bool exists = file_read(text->path, (size_t)1 << 30, &now) == 0;
        if (exists && equal(text_string(&now), text->before))
            continue;
        /* The others are lock files and notes, which nobody writes by hand. */
        bool may_be_users =
            exists && ends_with(text->path, ".toml") && !equal(text_string(&now), text->planned);
        if (aftermath->user_took_over)
            leave(work, text->path);
        else if (may_be_users && !set_aside(&work->aside, text->path, text->path))
            fail(work, "set aside", text->path);
        else
            plan_change(work->arena, &changes,
                        (Change){text->path, text->before, .keeps_directory = true});
    }
    work->failures += !save_changes(work->arena, &changes);
}

/* What is in the way of "all is as it was", looked for afresh. */
static void compare(Restoration *work)
{
    List entries = new_entries(work);
    FOR_EACH (const TreeEntry, entry, &entries) {
        if (!map_get(&work->left, entry->path) && !is_bytecode(entry->path) &&
            !S_ISDIR(entry->status.mode))
            leave(work, entry->path);
    }
    FOR_EACH (const KeptFile, old, &work->aftermath->backup->files) {
        const char *path = old->entry.path;
        if (!map_get(&work->left, path) && !is_bytecode(path) &&
            !is_text(work->aftermath->backup, path) && !is_unchanged(work->arena, old) &&
            !work->aftermath->given_up.count && !list_has_string(&work->lost, path))
            list_add(work->arena, &work->lost, path);
    }
}

Restored restore(const Aftermath *aftermath)
{
    Arena *arena = aftermath->area->arena;
    const Backup *backup = aftermath->backup;
    Restoration work = {arena, aftermath, .aside = {aftermath->area}};
    FOR_EACH (const Package, record, &aftermath->staying)
        complain("%s was installed meanwhile, and stays", record->name);
    FOR_EACH (const KeptFile, old, &backup->files)
        plan_return(&work, old);
    List entries = new_entries(&work);
    FOR_EACH (const TreeEntry, entry, &entries)
        plan_removal(&work, entry);

    if (!fault_noted() && note_intentions(&work)) {
        remove_new_entries(&work);
        FOR_EACH (const KeptFile, old, &work.to_put_back)
            put_back(&work, old);
        put_back_texts(&work);
        work.failures += !set_aside_users_old_files(&work.aside, aftermath);
    }
    set_aside_mention(&work.aside);
    if (work.failures || fault_noted()) {
        complain("not all is back; the old files are still in %s, and the next fix tries again",
                 (char *)backup->directories.items[0]);
        return RESTORED_NOT_ALL;
    }
    compare(&work);
    backup_discard(arena, backup);
    if (work.unknown.count)
        complain("the installer wrote %s where the backup does not reach, such as %s; any that "
                 "was there before is lost",
                 counted(arena, work.unknown.count, "file", "files"),
                 (char *)work.unknown.items[0]);
    if (!work.lost.count)
        return work.left.count || work.aside.directory || work.unknown.count ||
                       aftermath->staying.count
                   ? RESTORED_PACKAGES
                   : RESTORED_ALL;
    complain("%s cannot be put back, such as %s; reinstall the package that owns that",
             counted(arena, work.lost.count, "file that was written over",
                     "files that were written over"),
             (char *)work.lost.items[0]);
    return RESTORED_NOT_ALL;
}
