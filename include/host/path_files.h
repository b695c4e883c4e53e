/* The directories that a site's .pth files add to Python's path. No code in them is run. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "host/machine.h"

typedef struct {
    const char *directory;
    bool is_site; /* Python reads its .pth files too */
} AddedPath;

/* Of AddedPath, in Python's order. */
List path_files_read(Machine *machine, Arena *arena, const char *site);
