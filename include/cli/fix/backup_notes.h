/* What is added to a backup as the work goes on, for the next `fix` to read if this one is killed.
 */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "cli/fix/area.h"
#include "cli/fix/backup_index.h"

/* That the installer is still at work. */
void note_running(const Backup *backup);

/* That it has just stopped, and which packages it left. */
void note_ended(const Area *area, const Backup *backup);

/* That these paths are about to be put back or removed. False with errno set. */
bool note_going_back(Arena *arena, const Backup *backup, const List *paths);

void notes_read(Arena *arena, Backup *backup);
