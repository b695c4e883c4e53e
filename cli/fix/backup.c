/* The backup's index is a run of strings, each ended by a zero byte. After the format's name, the
 * environment's path and the summary come records whose first string is a letter:
 *   n NAME    t PATH TEXT    e PATH "MODE SIZE TIME" KEPT-NAME
 * It is written last and removed first, so a directory without one holds nothing of value. */
#include "cli/fix/backup.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/faults.h"
#include "base/map.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/requirements.h"
#include "base/text.h"
#include "cli/common/output.h"
#include "cli/common/saving.h"
#include "cli/fix/child.h"
#include "host/files.h"
#include "host/packages.h"
#include "policy/advice/hint.h"

static const char format_name[] = "cudaaudit backup 1";

const char *backup_directory(const Territory *territory)
{
    return path_join(territory->arena, territory->home, ".cudaaudit-backup");
}

static const char *index_path(Arena *arena, const Backup *backup)
{
    return path_join(arena, backup->directory, "index");
}

static const char *without_last_word(Arena *arena, const char *name)
{
    const char *dash = strrchr(name, '-');
    return dash ? string_slice(arena, name, (size_t)(dash - name)) : name;
}

/* Two builds of one thing write over each other's files: nvidia-nccl-cu12 and nvidia-nccl-cu13, or
 * xgboost and xgboost-cpu. */
static Map files_at_risk(const Territory *territory, const Preview *preview, Backup *backup)
{
    Arena *arena = territory->arena;
    Map names = {0};
    Map stems = {0};
    FOR_EACH (const char, name, &preview->names) {
        list_add(arena, &backup->names, map_add_new(arena, &names, name) ? name : NULL);
        map_add_new(arena, &stems, name);
        map_add_new(arena, &stems, without_last_word(arena, name));
    }
    Map files = {0};
    List packages = territory_packages(territory);
    FOR_EACH (const Package, package, &packages) {
        /* The dry run's names are spelt as a wheel's, and conda's may have a _ or a dot. */
        const char *name = package_name(arena, package->name, strlen(package->name));
        if (!preview->may_change_any && !map_get(&stems, name) &&
            !map_get(&stems, without_last_word(arena, name)))
            continue;
        add_package_files(arena, package, &files);
        list_add(arena, &backup->names,
                 map_add_new(arena, &names, package->name) ? package->name : NULL);
    }
    return files;
}

static bool keep_files(const Territory *territory, const Preview *preview, Backup *backup)
{
    Arena *arena = territory->arena;
    Map at_risk = files_at_risk(territory, preview, backup);
    List entries = territory_entries(territory);
    FOR_EACH (const TreeEntry, entry, &entries) {
        Remembered *remembered = ARENA_NEW(arena, Remembered);
        if (!remembered)
            return false;
        remembered->entry = *entry;
        list_add(arena, &backup->entries, remembered);
        if (!(S_ISREG(entry->mode) || S_ISLNK(entry->mode)) || !map_get(&at_risk, entry->path))
            continue;
        remembered->kept = format(arena, "%s/%zu", backup->directory, backup->entries.count);
        if (interruption() || !link_or_copy(arena, entry->path, remembered->kept))
            return false;
    }
    return true;
}

static bool add_text(Arena *arena, Backup *backup, const char *path, const char *content)
{
    Change *change = ARENA_NEW(arena, Change);
    if (change)
        *change = (Change){path, content};
    list_add(arena, &backup->texts, change);
    return change;
}

static bool keep_texts(const Territory *territory, const Plan *plan, Backup *backup)
{
    Arena *arena = territory->arena;
    List paths = {0};
    list_add_all(arena, &paths, &plan->script.files);
    const char *const notes[] = {"history", "pixi", ".pixi-environment-fingerprint"};
    for (size_t i = 0; territory->prefix && i < COUNT_OF(notes); i++)
        list_add(arena, &paths, format(arena, "%s/conda-meta/%s", territory->prefix, notes[i]));
    List seen = {0};
    FOR_EACH (const char, path, &paths) {
        if (list_has_string(&seen, path))
            continue;
        list_add(arena, &seen, path);
        Text text = {.arena = arena};
        errno = -file_read(path, (size_t)1 << 30, &text);
        if (errno ? errno != ENOENT : !add_text(arena, backup, path, text_string(&text)))
            return false;
    }
    return true;
}

static bool write_index(const Territory *territory, const Backup *backup)
{
    Arena *arena = territory->arena;
    const char *draft = format(arena, "%s~", index_path(arena, backup));
    FILE *file = fopen(draft, "wxe");
    if (!file)
        return false;
    fprintf(file, "%s%c%s%c%s%c", format_name, 0, territory->home, 0, backup->summary, 0);
    FOR_EACH (const char, name, &backup->names)
        fprintf(file, "n%c%s%c", 0, name, 0);
    FOR_EACH (const Change, text, &backup->texts)
        fprintf(file, "t%c%s%c%s%c", 0, text->path, 0, text->content, 0);
    FOR_EACH (const Remembered, old, &backup->entries)
        fprintf(file, "e%c%s%c%u %llu %llu%c%s%c", 0, old->entry.path, 0, old->entry.mode,
                (unsigned long long)old->entry.size, (unsigned long long)old->entry.modified, 0,
                old->kept ? path_base(old->kept) : "", 0);
    fprintf(file, "end%c", 0);
    bool sound = fflush(file) == 0 && !ferror(file) && fsync(fileno(file)) == 0;
    return fclose(file) == 0 && sound && !fault_noted() &&
           rename(draft, index_path(arena, backup)) == 0;
}

bool backup_make(Backup *backup, const Territory *territory, const Plan *plan,
                 const Preview *preview)
{
    Arena *arena = territory->arena;
    Text summary = {.arena = arena};
    FOR_EACH (const List, command, &plan->script.commands)
        text_format(&summary, "%s%s", summary.length ? " && " : "", command_text(arena, command));
    *backup = (Backup){backup_directory(territory), text_string(&summary)};
    if (tree_remove(backup->directory) && mkdir(backup->directory, 0700) == 0 &&
        keep_texts(territory, plan, backup) && keep_files(territory, preview, backup) &&
        write_index(territory, backup))
        return true;
    complain("cannot keep the old files in %s: %s; nothing was changed", backup->directory,
             interruption() ? "interrupted" : strerror(errno));
    tree_remove(backup->directory);
    return false;
}

/* "" after the last. */
static const char *next_string(const Text *index, size_t *at)
{
    const char *string = *at < index->length ? index->data + *at : "";
    *at += strlen(string) + 1;
    return string;
}

static void read_entry(Arena *arena, Backup *backup, const Text *index, size_t *at)
{
    Remembered *old = ARENA_NEW(arena, Remembered);
    if (!old)
        return;
    old->entry.path = next_string(index, at);
    char *rest;
    old->entry.mode = (mode_t)strtoull(next_string(index, at), &rest, 10);
    old->entry.size = strtoull(rest, &rest, 10);
    old->entry.modified = strtoull(rest, &rest, 10);
    const char *kept = next_string(index, at);
    old->kept = *kept ? path_join(arena, backup->directory, path_base(kept)) : NULL;
    list_add(arena, &backup->entries, old);
}

/* Returns what is wrong with it, or NULL. */
static const char *read_index(const Territory *territory, Backup *backup, const Text *index)
{
    Arena *arena = territory->arena;
    size_t at = 0;
    if (!equal(next_string(index, &at), format_name))
        return "its format is not known";
    const char *home = next_string(index, &at);
    backup->summary = next_string(index, &at);
    for (const char *letter; !equal(letter = next_string(index, &at), "end");) {
        if (equal(letter, "n")) {
            list_add(arena, &backup->names, next_string(index, &at));
        } else if (equal(letter, "t")) {
            const char *path = next_string(index, &at);
            add_text(arena, backup, path, next_string(index, &at));
        } else if (equal(letter, "e")) {
            read_entry(arena, backup, index, &at);
        } else {
            return "it is damaged";
        }
    }
    /* All its paths start with that one. */
    if (!equal(home, territory->home))
        return format(arena, "it was made for %s", home);
    return fault_noted() ? strerror((int)-fault_noted()) : NULL;
}

BackupState backup_find(Backup *backup, const Territory *territory)
{
    Arena *arena = territory->arena;
    if (!territory->home)
        return BACKUP_NONE;
    *backup = (Backup){backup_directory(territory)};
    Text index = {.arena = arena};
    int error = -file_read(index_path(arena, backup), (size_t)1 << 30, &index);
    if (error == ENOENT)
        return BACKUP_NONE;
    const char *fault = error ? strerror(error) : read_index(territory, backup, &index);
    if (!fault)
        return BACKUP_FOUND;
    complain("an earlier fix did not finish, and its backup cannot be used: %s", fault);
    fprintf(stderr, "  hint: to go on without it, rm -r %s\n",
            printable(arena, shell_word(arena, backup->directory)));
    return BACKUP_UNUSABLE;
}

void backup_discard(Arena *arena, const Backup *backup)
{
    unlink(index_path(arena, backup));
    if (!tree_remove(backup->directory))
        complain("cannot remove %s: %s", backup->directory, strerror(errno));
}
