/* The way back. Before an installer runs, the files of the packages that it may change get a second
 * name in a directory of the environment. Installers replace files and do not rewrite them, so the
 * old ones stay whole there, and putting them back needs neither a network nor the installer. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "cli/fix/plan.h"
#include "cli/fix/preview.h"
#include "cli/fix/territory.h"
#include "cli/fix/tree.h"

/* A file or directory that was there. */
typedef struct {
    TreeEntry entry;
    const char *kept; /* its second name, or NULL */
} Remembered;

typedef struct {
    const char *directory;
    const char *summary; /* what the installer was asked to do */
    List names;          /* of the packages that may change */
    List entries;        /* of Remembered */
    List texts;          /* of Change: files that are edited in place, such as a lock file */
} Backup;

const char *backup_directory(const Territory *territory);

/* False after a complaint, with nothing left behind. */
bool backup_make(Backup *backup, const Territory *territory, const Plan *plan,
                 const Preview *preview);

typedef enum {
    BACKUP_NONE,
    BACKUP_FOUND,
    BACKUP_UNUSABLE, /* after a complaint */
} BackupState;

/* The one that an earlier run left. */
BackupState backup_find(Backup *backup, const Territory *territory);

void backup_discard(Arena *arena, const Backup *backup);
