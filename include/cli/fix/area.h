/* The part of the disk that an environment's installer writes to. Its paths are real ones. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "cli/subject/package_records.h"
#include "policy/advice/installer.h"

typedef struct {
    Arena *arena;
    const char *prefix; /* NULL for a Python that is in no venv or conda environment */
    const char *home;   /* where `fix` keeps its own files; NULL if there is no such place */
    List sites;
    List outer_sites; /* those of another Python, whose packages a venv can see and hide */
} Area;

Area area_of(Arena *arena, const Installer *installer);

/* The packages that are there now, and then, if asked for, those of the outer sites. */
Records area_records(const Area *area, bool with_outer);

/* Which directories a backup has all of. */
typedef struct {
    List roots;
    List skipped; /* large ones under those, in which no package has a file */
} Extent;

Extent area_extent(const Area *area, const Records *records);

/* A TreeEntry for all that is there now, each directory before what it holds. */
List extent_entries(Arena *arena, const Extent *extent);

/* Whether the place is for installers alone. The top of a venv is not: it may also be a project's
 * directory. Nor is /usr/local/bin. */
bool area_is_installers(const Area *area, const Extent *extent, const char *path);

/* Python makes these again as it needs them. */
bool is_bytecode(const char *path);
