/* A directory in the environment for files that have to give way, and may be the user's work. */
#pragma once

#include "cli/fix/aftermath.h"
#include "cli/fix/area.h"

/* Start one with its area. */
typedef struct {
    const Area *area;
    const char *directory; /* once there is one */
} SetAside;

/* Keeps the file that is at `from` now, and belongs at `path`. False with errno set. */
bool set_aside(SetAside *aside, const char *from, const char *path);

/* Those of the backup's files that the installer has replaced or removed for good, and that no
 * index has: the user had edited them, or they were of no package. False after a complaint. */
bool set_aside_users_old_files(SetAside *aside, const Aftermath *aftermath);

/* Says where they are, if there are any. */
void set_aside_mention(const SetAside *aside);
