/* What a backup holds, and the file that says so. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/list.h"
#include "cli/common/tree.h"
#include "cli/fix/area.h"

/* A file, link or directory that was there. */
typedef struct {
    TreeEntry entry;
    const char *kept; /* where it is if it was kept, or NULL */
} KeptFile;

/* A file that is edited in place, such as a lock file. */
typedef struct {
    const char *path;
    const char *before;
    const char *planned; /* NULL if that is not known */
} KeptText;

typedef struct {
    List directories; /* the first has the index; others are on the disks of linked directories */
    const char *summary; /* what the installer was asked to do */
    List names;          /* of the packages that were to change */
    List removals;       /* those of them that were to go for good */
    bool may_change_any; /* the installer could not tell which */
    Extent extent;
    List files;
    List texts;

    /* From the notes of an earlier run. The installer stopped between these two times, as the file
     * system counts them. */
    uint64_t ran_until;
    uint64_t ended_by;
    List left_by_installer; /* the paths in the sites and in conda-meta, if that is known */
    List going_back;        /* those that a restoration had set about */
} Backup;

const char *backup_directory(const Area *area);
const char *backup_file(Arena *arena, const Backup *backup, const char *name);

/* False with errno set. */
bool backup_write_index(const Area *area, const Backup *backup);

typedef enum {
    BACKUP_NONE,
    BACKUP_FOUND,
    BACKUP_UNUSABLE, /* after a complaint */
} BackupState;

/* The one that an earlier run left. */
BackupState backup_find(Backup *backup, const Area *area);

/* For a shell: "rm -r DIRECTORY". */
const char *backup_removal_text(Arena *arena, const Backup *backup);
