/* The way back. Before an installer runs, every file but for bytecode gets a second name in a
 * directory there. Installers replace files and do not rewrite them, so the old ones stay whole,
 * and putting them back needs neither a network nor the installer. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "cli/fix/area.h"
#include "cli/fix/backup_index.h"
#include "cli/installers/resolution.h"
#include "cli/subject/package_records.h"

/* Where a second name is not to be had for nothing, only the files of packages that are to change
 * are kept at once. `unkept` gets the other KeptFile, for watch.h. False after a complaint, with
 * nothing left behind. */
bool backup_make(Backup *backup, const Area *area, const Records *records,
                 const Resolution *resolution, List *unkept);

void backup_discard(Arena *arena, const Backup *backup);
