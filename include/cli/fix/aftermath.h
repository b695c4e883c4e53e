/* What has changed since a backup was made, and whether the installer or the user changed it. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "cli/common/tree.h"
#include "cli/fix/area.h"
#include "cli/fix/backup_index.h"
#include "cli/subject/package_records.h"

typedef enum {
    INSTALLER_FINISHED,
    INSTALLER_FAILED,
    INSTALLER_OF_EARLIER_RUN,
} InstallerEnd;

typedef struct {
    const Area *area;
    const Backup *backup;
    InstallerEnd end;
    Map kept; /* from a path to its KeptFile */
    Records before;
    Records now;
    List added;                  /* of Package: those of `now` that are not as they were */
    bool left_nothing_half_done; /* so each file that the installer left belongs to a package */

    /* The user has been at work on the packages since an earlier run. So what is whole stays, and
     * only what the installer left half done goes back. */
    bool user_took_over;
    List uninstalled; /* the names of what they have removed */
    Map going_back;   /* the backup's, as a set */
    /* If things go back: of Package. */
    List staying;  /* of the added */
    List given_up; /* of `before`, those that do not come back */
    Map needed;    /* the set of paths that planned packages which do come back cannot do without */
} Aftermath;

/* `before` is NULL for an earlier run's backup, which is then asked. */
Aftermath aftermath_of(const Area *area, const Backup *backup, const Records *before,
                       InstallerEnd end);

/* Whether the path still has that file, link or directory. Its mode may differ. */
bool is_unchanged(Arena *arena, const KeptFile *old);

/* Whether what was kept is still as it was then. */
bool is_kept_whole(const KeptFile *old);

typedef enum {
    BY_INSTALLER,
    BY_USER,
    BY_EITHER,
} Author;

/* Of something that is new at its path. */
Author author_of(const Aftermath *aftermath, const TreeEntry *entry);

/* Whether something that has gone, or that the installer has replaced, is to come back. */
bool is_wanted_back(const Aftermath *aftermath, const KeptFile *old, bool has_gone);
