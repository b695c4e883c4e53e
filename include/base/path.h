/* File names, as text. */
#pragma once

#include "base/arena.h"
#include "base/text.h"

const char *path_base(const char *path);
const char *path_parent(Arena *arena, const char *path);

/* An absolute name, or a NULL directory, leaves the name as it is. */
const char *path_join(Arena *arena, const char *directory, const char *name);

/* Drops ".", ".." and spare slashes without looking at the disk. */
const char *path_tidy(Arena *arena, const char *path);

/* What follows the directory in the path: "" for the directory itself, NULL if outside it. */
const char *path_within(const char *path, const char *directory);

/* The way from an absolute directory to the path, with "../" for each step out of it. */
const char *path_relative(Arena *arena, const char *path, const char *directory);
bool path_within_any(const char *path, const List *directories);

/* Moves `walked` by the first component of `rest`, and returns what is left of that. */
const char *path_step(Text *walked, const char *rest);
