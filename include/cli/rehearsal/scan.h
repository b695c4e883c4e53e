/* Reads the ELF files of a target, and runs none. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "cli/common/target.h"

typedef struct {
    const char *path;
    const char *soname; /* else its file's name */
    bool uses_cuda;     /* itself, or through another scanned file */
} Binary;

typedef struct {
    List binaries;
    List library_files; /* the paths that have a catalog name, sound or not */
    Map users;          /* from a DT_NEEDED name to a List of the binaries that have it */
} Scan;

Scan scan_target(Target *target);

/* Its whole environment, even where the target is one file or directory. */
Scan scan_environment(Target *target);

/* Whether a load can start from it: no other scanned file needs it. */
bool scan_is_entry(const Scan *scan, const Binary *binary);
