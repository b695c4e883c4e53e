/* File names. */
#pragma once

#include "text.h"

const char *path_base(const char *path);
const char *path_parent(Arena *arena, const char *path);

/* An absolute name, or a NULL directory, leaves the name as it is. */
const char *path_join(Arena *arena, const char *directory, const char *name);

/* Drops ".", ".." and spare slashes without looking at the disk. */
const char *path_tidy(Arena *arena, const char *path);

/* What follows the directory in the path: "" for the directory itself, NULL if outside it. */
const char *path_within(const char *path, const char *directory);

/* NULL if the directory has been deleted. */
const char *path_current(Arena *arena);
const char *path_absolute(Arena *arena, const char *path);

/* What a symbolic link holds, or NULL. */
const char *path_link(Arena *arena, const char *path);

/* Follows the last component's links only, which is enough to learn a file's own name. */
const char *path_follow(Arena *arena, const char *path);

/* Follows every link. Parts that do not exist stay as written. */
const char *path_real(Arena *arena, const char *path);

/* The same file under the same last name, by a path that has no "." or ".." in it. */
const char *path_plain(Arena *arena, const char *path);
