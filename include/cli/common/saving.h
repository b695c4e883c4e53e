/* Writes files so that a failure leaves the old ones whole. */
#pragma once

#include "base/arena.h"
#include "base/list.h"

typedef struct {
    const char *path;
    const char *content; /* NULL to remove the file, and the directories that this leaves empty */
    const char *draft;
} Change;

/* No file is touched until every new one is on the disk. False after a complaint. */
bool save_changes(Arena *arena, const List *changes);

/* Removes the drafts of a file, PATH.PID~, that a killed command has left. */
void remove_stale_drafts(Arena *arena, const char *path);

/* Fails if there is anything at the path. False after a complaint. */
bool save_new(const char *path, const char *content);
