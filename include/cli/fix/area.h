/* The part of the disk that an environment's installer writes to. Its paths are real ones. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "cli/installers/installer.h"
#include "cli/subject/package_records.h"

typedef struct {
    Arena *arena;
    const char *prefix; /* NULL for a Python that is in no venv or conda environment */
    const char *home;   /* where `fix` keeps its own files; NULL if there is no such place */
    List sites;
    List outer_sites;      /* those of another Python, whose packages a venv can see and hide */
    bool is_also_for_work; /* the prefix is a project's directory, as after `python -m venv .` */
} Area;

Area area_of(Arena *arena, const Installer *installer);

/* The packages that are there now, and then, if asked for, those of the outer sites. */
Records area_records(const Area *area, bool with_outer);

/* Which directories a backup covers. */
typedef struct {
    List roots;
    List shared;  /* more roots, where others write too, such as ~/.local/bin */
    List skipped; /* directories under those, past the first levels of what is no package's */
} Extent;

Extent area_extent(const Area *area, const Records *records);

/* Adds a directory to the shared roots, unless it is covered or cannot be written to. */
void extent_add_shared(Arena *arena, Extent *extent, const char *directory);

bool extent_covers(const Extent *extent, const char *path);

/* A TreeEntry for all that is under some of its roots now, each directory before what it holds. */
List extent_entries(Arena *arena, const Extent *extent, const List *roots);

/* Who writes to a place. */
typedef enum {
    WRITER_INSTALLER, /* a site, or a usual directory of the prefix, such as bin */
    WRITER_EITHER,    /* the rest of the prefix */
    WRITER_USER,      /* where only a package's record shows that a file is an installer's */
} Writer;

Writer usual_writer(const Area *area, const Extent *extent, const char *path);

/* Python makes these again as it needs them. */
bool is_bytecode(const char *path);
