/* The index is a run of strings, each ended by a zero byte. After the format's name, the
 * environment's path and the summary come records whose first string is a letter:
 *   n NAME    t PATH TEXT    e PATH "MODE SIZE TIME [USER GROUP]" KEPT
 * and since format 2:
 *   r REMOVED-NAME    a (any may change)    p PLANNED-TEXT    k DIRECTORY
 *   w ROOT    u SHARED-ROOT    s SKIPPED
 * It is written last and removed first, so a directory without one holds nothing of value. */
#include "cli/fix/backup_index.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/faults.h"
#include "base/map.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "cli/common/output.h"
#include "host/files.h"
#include "host/links.h"

const char *backup_directory(const Area *area)
{
    return path_join(area->arena, area->home, ".cudaaudit-backup");
}

const char *backup_file(Arena *arena, const Backup *backup, const char *name)
{
    return path_join(arena, backup->directories.items[0], name);
}

static void write_strings(FILE *file, char letter, const List *strings)
{
    FOR_EACH (const char, string, strings)
        fprintf(file, "%c%c%s%c", letter, 0, string, 0);
}

static void write_records(FILE *file, const Backup *backup)
{
    write_strings(file, 'n', &backup->names);
    write_strings(file, 'r', &backup->removals);
    write_strings(file, 'w', &backup->extent.roots);
    write_strings(file, 'u', &backup->extent.shared);
    write_strings(file, 's', &backup->extent.skipped);
    write_strings(file, 'k', &backup->directories);
    if (backup->may_change_any)
        fprintf(file, "a%c", 0);
    FOR_EACH (const KeptText, text, &backup->texts) {
        fprintf(file, "t%c%s%c%s%c", 0, text->path, 0, text->before, 0);
        if (text->planned)
            fprintf(file, "p%c%s%c", 0, text->planned, 0);
    }
    FOR_EACH (const KeptFile, old, &backup->files) {
        const FileStatus *status = &old->entry.status;
        const char *inside = old->kept ? path_within(old->kept, backup->directories.items[0]) : "";
        fprintf(file, "e%c%s%c%u %llu %llu %u %u%c%s%c", 0, old->entry.path, 0, status->mode,
                (unsigned long long)status->size, (unsigned long long)status->modified,
                status->owner, status->group, 0, inside ? inside : old->kept, 0);
    }
}

bool backup_write_index(const Area *area, const Backup *backup)
{
    const char *draft = backup_file(area->arena, backup, "index~");
    FILE *file = fopen(draft, "wxe");
    if (!file)
        return false;
    fprintf(file, "cudaaudit backup 2%c%s%c%s%c", 0, area->home, 0, backup->summary, 0);
    write_records(file, backup);
    fprintf(file, "end%c", 0);
    bool sound = fflush(file) == 0 && !ferror(file) && fsync(fileno(file)) == 0;
    return fclose(file) == 0 && sound && !fault_noted() &&
           rename(draft, backup_file(area->arena, backup, "index")) == 0;
}

typedef struct {
    Arena *arena;
    Text text;
    size_t at;
} Reader;

/* "" after the last. */
static const char *next_string(Reader *reader)
{
    const char *string = reader->at < reader->text.length ? reader->text.data + reader->at : "";
    reader->at += strlen(string) + 1;
    return string;
}

static KeptFile *read_file(Reader *reader, const Backup *backup)
{
    KeptFile *old = ARENA_NEW(reader->arena, KeptFile);
    old->entry.path = next_string(reader);
    FileStatus *status = &old->entry.status;
    char *rest;
    status->mode = (uint32_t)strtoull(next_string(reader), &rest, 10);
    status->size = strtoull(rest, &rest, 10);
    status->modified = strtoull(rest, &rest, 10);
    status->owner = *rest ? (uint32_t)strtoull(rest, &rest, 10) : UINT32_MAX;
    status->group = *rest ? (uint32_t)strtoull(rest, &rest, 10) : UINT32_MAX;
    const char *kept = next_string(reader);
    old->kept = *kept ? backup_file(reader->arena, backup, kept) : NULL;
    return old;
}

static bool read_records(Reader *reader, Backup *backup)
{
    Arena *arena = reader->arena;
    static const char letters[] = "nrwusk";
    List *lists[] = {&backup->names,         &backup->removals,       &backup->extent.roots,
                     &backup->extent.shared, &backup->extent.skipped, &backup->directories};
    KeptText *text = NULL;
    for (const char *letter; !equal(letter = next_string(reader), "end");) {
        if (strlen(letter) == 1 && strchr(letters, *letter)) {
            List *list = lists[strchr(letters, *letter) - letters];
            const char *string = next_string(reader);
            list_add(arena, list, *letter == 'k' && list_has_string(list, string) ? NULL : string);
        } else if (equal(letter, "a")) {
            backup->may_change_any = true;
        } else if (equal(letter, "t") && (text = ARENA_NEW(arena, KeptText))) {
            text->path = next_string(reader);
            text->before = next_string(reader);
            list_add(arena, &backup->texts, text);
        } else if (equal(letter, "p") && text) {
            text->planned = next_string(reader);
        } else if (equal(letter, "e")) {
            list_add(arena, &backup->files, read_file(reader, backup));
        } else {
            return false;
        }
    }
    return true;
}

/* Format 1 names no roots, and its paths may lead through links. */
static void migrate_from_format_1(Arena *arena, Backup *backup)
{
    Map real_directories = {0};
    FOR_EACH (KeptFile, old, &backup->files) {
        const char *parent = path_parent(arena, old->entry.path);
        const char *real = map_get(&real_directories, parent);
        if (!real) {
            map_put(arena, &real_directories, parent, real = path_real(arena, parent));
            list_add(arena, &backup->extent.roots, real);
        }
        real = path_join(arena, real, path_base(old->entry.path));
        if (S_ISDIR(old->entry.status.mode))
            map_put(arena, &real_directories, old->entry.path, real);
        old->entry.path = real;
    }
}

/* Returns what is wrong with it, or NULL. */
static const char *read_index(Reader *reader, const Area *area, Backup *backup)
{
    const char *version = after_prefix(next_string(reader), "cudaaudit backup ");
    if (!equal(version, "1") && !equal(version, "2"))
        return "its format is not known";
    /* All its paths start with that one. */
    const char *home = next_string(reader);
    if (!equal(path_real(area->arena, home), area->home))
        return format(area->arena, "it was made for %s", home);
    backup->summary = next_string(reader);
    if (!read_records(reader, backup))
        return "it is damaged";
    if (equal(version, "1"))
        migrate_from_format_1(area->arena, backup);
    return fault_noted() ? strerror((int)-fault_noted()) : NULL;
}

BackupState backup_find(Backup *backup, const Area *area)
{
    Arena *arena = area->arena;
    *backup = (Backup){0};
    if (area->home)
        list_add(arena, &backup->directories, backup_directory(area));
    if (!backup->directories.count)
        return BACKUP_NONE;
    Reader reader = {arena, {.arena = arena}};
    int error = -file_read(backup_file(arena, backup, "index"), (size_t)1 << 30, &reader.text);
    if (error == ENOENT)
        return BACKUP_NONE;
    const char *fault = error ? strerror(error) : read_index(&reader, area, backup);
    if (!fault)
        return BACKUP_FOUND;
    backup->directories.count = 1;
    complain("an earlier fix did not finish, and its backup cannot be used: %s", fault);
    fprintf(stderr, "  hint: to go on without it, %s\n", backup_removal_text(arena, backup));
    return BACKUP_UNUSABLE;
}

const char *backup_removal_text(Arena *arena, const Backup *backup)
{
    Text text = {.arena = arena};
    FOR_EACH (const char, directory, &backup->directories)
        text_format(&text, " %s", shell_word(arena, directory));
    return printable(arena, format(arena, "rm -r%s", text_string(&text)));
}
