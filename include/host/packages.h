/* What pip and conda record about installed packages. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "base/version.h"
#include "host/machine.h"

typedef struct {
    const char *name; /* a wheel's is in lower case, with - for _ and . */
    Version version;
    const char *version_text;
    const char *metadata; /* the .dist-info directory, or the file in conda-meta */
    bool overwritten;     /* it lists the file in question, but with another size */
} Package;

/* Reads NAME-VERSION.dist-info, or conda's NAME-VERSION-BUILD.json. NULL for any other path. */
Package *package_from_path(Arena *arena, const char *path);

/* Those in a site-packages or conda-meta directory whose name starts like the prefix. */
List packages_in(Machine *machine, Arena *arena, const char *directory, const char *prefix);

/* The CUDA major that a conda prefix declares, or 0. */
int conda_declared_major(Machine *machine, Arena *arena, const char *prefix);

typedef struct {
    const char *path; /* relative to the site */
    const char *hash; /* "sha256=...", or "" */
    uint64_t size;
} RecordEntry;

/* Finds a file in the text of a wheel's RECORD. */
bool record_find(Arena *arena, const char *record, const char *path, RecordEntry *entry);

/* The same, in a package's RECORD on disk. */
bool package_lists(Arena *arena, const Package *package, const char *path, RecordEntry *entry);

/* The values of a field in the text of a wheel's METADATA, such as "Requires-Dist:". */
List metadata_values(Arena *arena, const char *metadata, const char *field);

/* The N of a word "cuN" between the separators, as in nvidia-nccl-cu12 or nvidia/cu13/lib. */
int cuda_major_in_name(const char *name, char separator);
