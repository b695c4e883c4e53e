/* What is remembered about a copy's file. */
#pragma once

#include "base/list.h"
#include "base/version.h"
#include "host/files.h"
#include "host/object.h"
#include "policy/catalog/libraries.h"
#include "policy/config/policy.h"
#include "policy/decide.h"
#include "policy/resolver.h"

typedef struct CopyFile {
    const char *path;
    FileStatus status;
    Object object;
    bool is_open;

    /* Found when first asked for. */
    bool examined;
    bool loader_skips; /* ld.so would carry on with its search */
    const char *defect;
    Version soname_abi;
    const char *real_directory;
    int version_effort; /* 0 not tried, 1 without its package, 2 all that can be done */
    Version version;
    bool major_tried;
    int major;
} CopyFile;

/* NULL if there is nothing at the path. */
CopyFile *copy_file_at(Resolver *resolver, const char *path);

Copy *copy_among(const List *copies, const CopyFile *file);

/* Opens the file if it has not been examined. */
const CopyFile *copy_examined(Resolver *resolver, const Copy *copy);

/* The file, and never the loaded image. */
const Object *copy_file_object(Resolver *resolver, const Copy *copy);

/* The real path of the directory that holds the copy's name, which may itself be a link. */
const char *copy_real_directory(Resolver *resolver, const Copy *copy);

bool copy_lies_in(Resolver *resolver, const Copy *copy, const Place *place);
bool copy_covers(Resolver *resolver, const Copy *a, const Copy *b);
unsigned copy_relatives(Resolver *resolver, const Copy *copy);

/* A version that the library's code or symbols give away. */
Version version_from_content(const Library *library, const Object *object);
