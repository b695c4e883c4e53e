/* What is remembered about the files of copies, so that each fact is found out once. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "base/version.h"
#include "host/files.h"
#include "host/machine.h"
#include "host/object.h"
#include "policy/catalog/names.h"

typedef struct CopyFile {
    const char *path;
    FileStatus status;
    Object object;
    bool is_open;
    const Object *image; /* in memory, while this process has it loaded */

    /* Found when first asked for. */
    bool examined;
    bool loader_skips; /* ld.so would carry on with its search */
    const char *defect;
    LibraryName soname;
    const char *real_directory;
    int version_effort; /* 0 not tried, 1 without its package, 2 all that can be done */
    Version version;
    bool major_tried;
    int major;
} CopyFile;

/* Start one with {.machine = machine}. */
typedef struct {
    Machine *machine;
    Map by_path;
    /* These last as long as the machine's scratch arena. */
    Map looked_at;
    List open_files;
} FileCache;

/* NULL if there is nothing at the path. */
CopyFile *file_cache_find(FileCache *cache, const char *path);

/* The file as it was when it was loaded, whatever is at its path now. NULL for want of memory. */
CopyFile *file_cache_remember(FileCache *cache, const char *path, const FileStatus *status);

/* Its ELF object, until the files are closed. Empty if it has a defect. */
const Object *file_cache_open(FileCache *cache, CopyFile *file);

/* Call before the scratch arena is released. */
void file_cache_close(FileCache *cache);
