/* Processes that stand by while an installer runs, and outlive a `fix` that is killed. They note
 * when the installer stops, which tells its changes from the user's later ones. They also hold open
 * the files that the backup lacks, and add to it any that the installer turns out to replace. */
#pragma once

#include <sys/types.h>

#include "base/list.h"
#include "cli/fix/area.h"
#include "cli/fix/backup_index.h"

typedef struct {
    int release; /* the installer inherits this end of a pipe */
    size_t count;
    pid_t *watchers;
} Watch;

/* `unkept` is a List of KeptFile. False after a complaint. */
bool watch_start(Watch *watch, const Area *area, const Backup *backup, const List *unkept);

/* Returns once the backup is complete. */
void watch_stop(Watch *watch);
