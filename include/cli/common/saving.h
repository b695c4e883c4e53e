/* Writes files so that a failure leaves the old ones whole. */
#pragma once

#include "base/arena.h"
#include "base/list.h"

typedef struct {
    const char *path;
    const char *content; /* NULL to remove the file, and the directories that this leaves empty */
    const char *earlier; /* NULL if there is no such file */
    bool keeps_directory;
    const char *draft;
    size_t size; /* of content that is not text */
} Change;

/* NULL for a file that is not there, and after a complaint. */
const char *read_for_change(Arena *arena, const char *path, bool *failed);

/* Adds a copy, unless it would change nothing. */
void plan_change(Arena *arena, List *changes, Change change);

/* No file is touched until every new one is on the disk. False after a complaint. */
bool save_changes(Arena *arena, const List *changes);

/* Fails if there is anything at the path. False after a complaint. */
bool save_new(const char *path, const char *content);
