/* Each note is a file: `running`, `ended` or `going-back`. It has its time, and paths that are each
 * ended by a zero byte. */
#include "cli/fix/backup_notes.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/subject/package_records.h"
#include "host/files.h"

/* How long an installer may have outlived the last note that it was at work, in nanoseconds. */
static const uint64_t unnoted_time = 1000000000;

static bool write_note(Arena *arena, const Backup *backup, const char *name, const List *paths)
{
    const char *draft = backup_file(arena, backup, "note~");
    FILE *file = fopen(draft, "we");
    if (!file)
        return false;
    FOR_EACH (const char, path, paths)
        fprintf(file, "%s%c", path, 0);
    bool sound = fflush(file) == 0 && futimens(fileno(file), NULL) == 0;
    return fclose(file) == 0 && sound && rename(draft, backup_file(arena, backup, name)) == 0;
}

void note_running(const Backup *backup)
{
    Arena scratch = {0};
    write_note(&scratch, backup, "running", &(List){0});
    arena_release(&scratch);
}

void note_ended(const Area *area, const Backup *backup)
{
    List paths = records_candidates(area->arena, &area->sites, area->prefix);
    write_note(area->arena, backup, "ended", &paths);
}

bool note_going_back(Arena *arena, const Backup *backup, const List *paths)
{
    List all = {0};
    list_add_all(arena, &all, &backup->going_back);
    list_add_all(arena, &all, paths);
    return write_note(arena, backup, "going-back", &all);
}

/* Returns its time, or 0 if there is none. */
static uint64_t read_note(Arena *arena, const Backup *backup, const char *name, List *paths)
{
    Text text = {.arena = arena};
    FileStatus status;
    file_read(backup_file(arena, backup, name), (size_t)1 << 30, &text);
    for (const char *path = NULL; (path = text_next_string(&text, path));)
        list_add(arena, paths, path);
    return file_status(backup_file(arena, backup, name), &status) == 0 ? status.modified : 0;
}

void notes_read(Arena *arena, Backup *backup)
{
    uint64_t running = read_note(arena, backup, "running", &(List){0});
    uint64_t ended = read_note(arena, backup, "ended", &backup->left_by_installer);
    backup->ran_until = ended ? ended : running;
    backup->ended_by = ended ? ended : running ? running + unnoted_time : UINT64_MAX;
    read_note(arena, backup, "going-back", &backup->going_back);
}
