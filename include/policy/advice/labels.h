/* How copies and paths are shown. Like all strings in this directory, these live in the scratch
 * arena and hold paths as they are: pass them through printable(). */
#pragma once

#include "base/arena.h"
#include "policy/copies/context.h"
#include "policy/decide/copy.h"

const char *origin_name(Origin origin);

/* "12.8.90", or "?". */
const char *copy_version_text(Context *context, const Copy *copy);

const char *copy_soname(Arena *arena, const Copy *copy);

/* With no "..", and relative to the directory where the process started if it lies there. */
const char *path_for_reader(Context *context, const char *path);

/* A path as a command's word: short, and never like an option. */
const char *path_argument(Context *context, const char *path);

/* The same, quoted for a shell. */
const char *path_word(Context *context, const char *path);
