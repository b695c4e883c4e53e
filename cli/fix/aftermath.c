#include "cli/fix/aftermath.h"

#include <string.h>
#include <sys/stat.h>

#include "base/path.h"
#include "base/requirements.h"
#include "base/text.h"
#include "host/files.h"
#include "host/links.h"
#include "host/packages.h"

static bool looks_the_same(const FileStatus *a, const FileStatus *b)
{
    return (a->mode & S_IFMT) == (b->mode & S_IFMT) &&
           (!S_ISREG(a->mode) || (a->size == b->size && a->modified == b->modified));
}

bool is_kept_whole(const KeptFile *old)
{
    FileStatus kept;
    return old->kept && link_status(old->kept, &kept) == 0 &&
           looks_the_same(&kept, &old->entry.status);
}

bool is_unchanged(Arena *arena, const KeptFile *old)
{
    const char *path = old->entry.path;
    FileStatus now;
    FileStatus kept;
    if (link_status(path, &now) != 0 || !looks_the_same(&now, &old->entry.status))
        return false;
    if (!old->kept || link_status(old->kept, &kept) != 0 || same_file(&now, &kept))
        return true;
    /* Two releases may give a file the same size and time. */
    return S_ISLNK(now.mode) ? equal(path_link(arena, path), path_link(arena, old->kept))
                             : !now.size || same_bytes(path, old->kept);
}

static Records records_in_backup(const Area *area, const Backup *backup)
{
    Records records = {area->arena, area->sites};
    List paths = {0};
    FOR_EACH (const KeptFile, old, &backup->files) {
        list_add(area->arena, &paths, old->entry.path);
        if (is_kept_whole(old))
            map_put(area->arena, &records.moved, old->entry.path, old->kept);
    }
    records_read(&records, &paths);
    return records;
}

static bool is_as_it_was(const Aftermath *aftermath, const Package *record)
{
    const KeptFile *list = map_get(&aftermath->kept, record->file_list);
    return list ? is_unchanged(aftermath->area->arena, list)
                : map_get(&aftermath->kept, record->metadata) && file_exists(record->metadata) &&
                      !file_exists(record->file_list);
}

static bool is_named(Arena *arena, const List *names, const Package *record)
{
    return list_has_string(names, record->name) ||
           list_has_string(names, package_name(arena, record->name, strlen(record->name)));
}

static bool is_planned(const Aftermath *aftermath, const Package *record)
{
    const Backup *backup = aftermath->backup;
    return backup->may_change_any || is_named(aftermath->area->arena, &backup->names, record);
}

static uint64_t time_of(const char *path)
{
    FileStatus status;
    return link_status(path, &status) == 0 ? status.modified : 0;
}

static bool is_installers(const Aftermath *aftermath, const Package *added)
{
    /* Part of it may be gone already, or back. */
    if (map_get(&aftermath->going_back, added->file_list) &&
        added->installed <= aftermath->backup->ended_by)
        return true;
    bool in_time = added->installed <= aftermath->backup->ran_until;
    bool is_from_index =
        !file_exists(path_join(aftermath->area->arena, added->metadata, "direct_url.json"));
    if (is_planned(aftermath, added))
        return in_time || (is_from_index && added->installed <= aftermath->backup->ended_by);
    return in_time && is_from_index && records_named(&aftermath->before, added->name).count;
}

static bool has_all_files(const Package *record)
{
    FileStatus status;
    FOR_EACH (const RecordedFile, file, &record->files)
        if (!is_bytecode(file->path) && link_status(file->path, &status) != 0)
            return false;
    return file_exists(record->file_list);
}

/* Whether the installer was done with the package of this name, or had not begun. */
static bool is_whole(const Aftermath *aftermath, const Package *namesake)
{
    List present = records_named(&aftermath->now, namesake->name);
    FOR_EACH (const Package, record, &present)
        if (!has_all_files(record))
            return false;
    return present.count ||
           is_named(aftermath->area->arena, &aftermath->backup->removals, namesake) ||
           is_named(aftermath->area->arena, &aftermath->uninstalled, namesake);
}

static bool was_edited_later(const Aftermath *aftermath, const Package *record)
{
    FOR_EACH (const RecordedFile, file, &record->files)
        if (!is_bytecode(file->path) && !is_directory(file->path) &&
            !map_get(&aftermath->going_back, file->path) &&
            time_of(file->path) > aftermath->backup->ended_by)
            return true;
    return false;
}

static bool has_user_taken_over(const Aftermath *aftermath)
{
    const Backup *backup = aftermath->backup;
    FOR_EACH (const Package, old, &aftermath->before.packages)
        if (!is_planned(aftermath, old) && !records_named(&aftermath->now, old->name).count)
            return true;
    FOR_EACH (const Package, record, &aftermath->now.packages)
        if (is_planned(aftermath, record) && was_edited_later(aftermath, record))
            return true;
    FOR_EACH (const KeptText, text, &backup->texts) {
        if (time_of(text->path) > backup->ended_by &&
            !equal(file_text(aftermath->area->arena, text->path, (size_t)1 << 30), text->before))
            return true;
    }
    return aftermath->staying.count || aftermath->uninstalled.count;
}

static bool is_given_up(const Aftermath *aftermath, const Package *old)
{
    if (is_as_it_was(aftermath, old))
        return false;
    List present = records_named(&aftermath->now, old->name);
    FOR_EACH (const Package, record, &present)
        if (list_has(&aftermath->staying, record))
            return true;
    return aftermath->user_took_over && (!is_planned(aftermath, old) || is_whole(aftermath, old));
}

static bool has_done_all(const Aftermath *aftermath)
{
    const Backup *backup = aftermath->backup;
    FOR_EACH (const char, name, &backup->names) {
        List present = records_named(&aftermath->now, name);
        bool is_done = list_has_string(&backup->removals, name) && !present.count;
        FOR_EACH (const Package, record, &present)
            is_done |= list_has(&aftermath->added, record) && has_all_files(record);
        if (!is_done)
            return false;
    }
    return !backup->may_change_any;
}

static void sort_packages(Aftermath *aftermath)
{
    Arena *arena = aftermath->area->arena;
    FOR_EACH (const char, path, &aftermath->backup->left_by_installer) {
        const Package *package = package_from_path(arena, path);
        if (package && !file_exists(path) && !map_get(&aftermath->going_back, path) &&
            !records_named(&aftermath->now, package->name).count)
            list_add(arena, &aftermath->uninstalled, package->name);
    }
    FOR_EACH (const Package, record, &aftermath->now.packages)
        list_add(arena, &aftermath->added, is_as_it_was(aftermath, record) ? NULL : record);
    FOR_EACH (const Package, added, &aftermath->added)
        list_add(arena, &aftermath->staying, is_installers(aftermath, added) ? NULL : added);
    aftermath->user_took_over =
        aftermath->end == INSTALLER_OF_EARLIER_RUN && has_user_taken_over(aftermath);
    FOR_EACH (const Package, added, &aftermath->added)
        if (aftermath->user_took_over && !list_has(&aftermath->staying, added) &&
            is_whole(aftermath, added))
            list_add(arena, &aftermath->staying, added);

    FOR_EACH (const Package, old, &aftermath->before.packages) {
        if (is_given_up(aftermath, old))
            list_add(arena, &aftermath->given_up, old);
        else if (is_planned(aftermath, old) &&
                 !(aftermath->user_took_over && is_whole(aftermath, old)))
            FOR_EACH (const RecordedFile, file, &old->files)
                for (const char *at = file->path; map_add_new(arena, &aftermath->needed, at);)
                    at = path_parent(arena, at);
    }
}

Aftermath aftermath_of(const Area *area, const Backup *backup, const Records *before,
                       InstallerEnd end)
{
    Aftermath aftermath = {area, backup, end};
    FOR_EACH (const KeptFile, old, &backup->files)
        map_put(area->arena, &aftermath.kept, old->entry.path, old);
    FOR_EACH (const char, path, &backup->going_back)
        map_put(area->arena, &aftermath.going_back, path, path);
    aftermath.before = before ? *before : records_in_backup(area, backup);
    aftermath.now = area_records(area, false);
    sort_packages(&aftermath);
    aftermath.left_nothing_half_done = end == INSTALLER_FINISHED || has_done_all(&aftermath);
    return aftermath;
}

/* As has a file that is linked from an installer's cache. Deleting it loses nothing. */
static bool has_another_name(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink > 1;
}

/* A wheel's RECORD is written last. Until then, only its directories tell its files. */
static bool is_in_new_package(const Aftermath *aftermath, const char *path)
{
    const Area *area = aftermath->area;
    const char *parent = path_parent(area->arena, path);
    bool is_in_site = path_within_any(parent, &area->sites) ||
                      !(area->prefix && path_within(parent, area->prefix));
    return is_in_site && !list_has_string(&area->sites, parent) &&
           (!map_get(&aftermath->kept, parent) || map_get(&aftermath->needed, parent));
}

Author author_of(const Aftermath *aftermath, const TreeEntry *entry)
{
    const Backup *backup = aftermath->backup;
    bool is_later = entry->status.modified > backup->ended_by;
    bool is_of_new_package = false;
    FOR_EACH (const RecordedFile, file, records_of_file(&aftermath->now, entry->path)) {
        if (list_has(&aftermath->staying, file->owner))
            return BY_USER;
        is_of_new_package |= list_has(&aftermath->added, file->owner);
    }
    if (is_bytecode(entry->path))
        return aftermath->user_took_over ? BY_USER : BY_INSTALLER;
    if (is_of_new_package || map_get(&aftermath->needed, entry->path) ||
        (map_get(&aftermath->going_back, entry->path) && (is_later || S_ISDIR(entry->status.mode))))
        return is_later ? BY_EITHER : BY_INSTALLER;
    if (is_later)
        return BY_USER;
    /* A file that is moved, or unpacked from an archive, keeps its old time. */
    if (aftermath->user_took_over && entry->status.changed > backup->ended_by)
        return BY_USER;
    Writer writer = usual_writer(aftermath->area, &backup->extent, entry->path);
    if (writer != WRITER_INSTALLER)
        return writer == WRITER_USER || aftermath->left_nothing_half_done ? BY_USER : BY_EITHER;
    return has_another_name(entry->path) ||
                   (entry->status.changed <= backup->ran_until &&
                    !aftermath->left_nothing_half_done && is_in_new_package(aftermath, entry->path))
               ? BY_INSTALLER
               : BY_EITHER;
}

bool is_wanted_back(const Aftermath *aftermath, const KeptFile *old, bool has_gone)
{
    Arena *arena = aftermath->area->arena;
    const char *path = old->entry.path;
    if (map_get(&aftermath->needed, path))
        return true;
    const List *listings = records_of_file(&aftermath->before, path);
    bool has_owner = false;
    FOR_EACH (const RecordedFile, file, listings)
        has_owner |= !list_has(&aftermath->given_up, file->owner);
    if (listings->count && !has_owner)
        return false;
    if (!has_gone)
        return true;
    Writer writer = usual_writer(aftermath->area, &aftermath->backup->extent, path);
    if (!has_owner && (writer == WRITER_USER ||
                       (writer == WRITER_EITHER && aftermath->end == INSTALLER_FINISHED)))
        return map_get(&aftermath->going_back, path);
    /* What was around a package that is given up would be left with nothing in it. */
    if (aftermath->given_up.count && (S_ISDIR(old->entry.status.mode) || is_bytecode(path)))
        return false;
    FOR_EACH (const Package, record, &aftermath->given_up)
        if (path_within(path, record->metadata))
            return false;
    /* Removing a file sets the time of its directory. */
    const char *around = path_parent(arena, path);
    while (!file_exists(around) && around[1])
        around = path_parent(arena, around);
    return map_get(&aftermath->going_back, path) || time_of(around) <= aftermath->backup->ended_by;
}
