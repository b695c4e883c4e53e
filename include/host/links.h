/* Paths that take the disk to work out: the working directory, and symbolic links. */
#pragma once

#include "base/arena.h"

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
