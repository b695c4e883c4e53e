/* The part of the disk that an environment's installer writes to, and which package owns what. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "base/map.h"
#include "host/packages.h"
#include "policy/advice/installer.h"

typedef struct {
    Arena *arena;
    const char *prefix; /* NULL for a Python that is in no venv or conda environment */
    const char *home;   /* where `fix` keeps its own files; NULL if there is no such place */
    List sites;
    List others; /* directories such as bin */
} Territory;

Territory territory_of(Arena *arena, const Installer *installer);

/* A TreeEntry for all that is there now, each directory before what it holds. */
List territory_entries(const Territory *territory);

bool territory_has_in_site(const Territory *territory, const char *path);

/* Whether only installers write to the place, which is not so of /usr/local/bin. */
bool territory_is_exclusive(const Territory *territory, const char *path);

/* The packages that are there now, as a List of Package. */
List territory_packages(const Territory *territory);

/* Adds the paths of a package's files, and of its metadata, to a set. */
void add_package_files(Arena *arena, const Package *package, Map *files);
