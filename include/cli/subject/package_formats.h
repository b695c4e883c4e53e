/* The one reader for each kind of record that installers keep of a package. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "base/map.h"
#include "host/packages.h"

typedef struct {
    Arena *arena;     /* for what the Package keeps */
    Arena *scratch;   /* for the lists that are returned */
    const Map *moved; /* from a path to where it is to be read instead, as in a backup; or NULL */
} PackageReader;

typedef struct {
    List files;        /* of RecordEntry */
    List requirements; /* lines, in the format's own syntax */
} PackageContents;

/* The package whose record is at a path in a site or in conda-meta, by its name alone; or NULL. */
Package *package_at(Arena *arena, const char *path);

/* Also fills in the Package. */
PackageContents package_read(const PackageReader *reader, Package *package);

/* conda's packages for Python also have a wheel's record. */
bool package_is_part_of_condas(const Package *package);

/* "torch 2.9.0" */
const char *package_text(Arena *arena, const Package *package);
