/* Which files each installed package has, by every kind of record that installers keep. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/list.h"
#include "base/map.h"
#include "cli/subject/package_formats.h"

typedef struct {
    const char *path; /* see records_real_path() */
    const Package *owner;
    int64_t size;    /* -1 if it is not recorded */
    uint32_t digest; /* of the hash that is recorded, or 0 */
} RecordedFile;

/* Start one with its arena and the real paths of its site-packages directories. */
typedef struct {
    Arena *arena;
    List sites;
    /* From a path to the one at which to read it instead; for records that are in a backup. */
    Map moved;
    List packages; /* of Package. A wheel that is part of a conda package is not among them. */
    Map files;     /* from a path to a List of RecordedFile */
    Map holders;   /* the set of directories that have recorded files somewhere below them */
    List linked;   /* directories that a link in a site leads to, with recorded files in them */
    Map real_directories;
} Records;

/* The paths of all that is in the sites, and in the conda-meta of the prefix, which may be NULL. */
List records_candidates(Arena *arena, const List *sites, const char *prefix);

/* Reads those among the paths that are records. */
void records_read(Records *records, const List *paths);

/* A file has one such name, whichever links to directories lead to it. */
const char *records_real_path(Records *records, const char *path);

/* A List of RecordedFile, one for each package that lists the path. */
const List *records_of_file(const Records *records, const char *path);

/* Every Package of that name. A conda package and a wheel may share one. */
List records_named(const Records *records, const char *name);
