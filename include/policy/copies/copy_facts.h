/* A copy's file: whether it is sound, where it really is, and what lies beside it. */
#pragma once

#include "base/list.h"
#include "base/version.h"
#include "host/files.h"
#include "host/object.h"
#include "policy/catalog/names.h"
#include "policy/config/policy.h"
#include "policy/copies/context.h"
#include "policy/copies/file_cache.h"
#include "policy/decide/copy.h"

const FileStatus *copy_status(const Copy *copy);
bool same_copy(const Copy *a, const Copy *b);

/* The one with the same file in a list of Copy, Candidate or LoadedCopy; or NULL. */
void *among(const List *list, const Copy *copy);

/* Opens the file if it has not been examined. */
const CopyFile *copy_examined(Context *context, const Copy *copy);

/* The number in the soname of a library's file: by its name, else by its DT_SONAME. */
Version abi_of_file(Context *context, CopyFile *file, LibraryName name);

/* Its ELF object, until the scratch arena is released. Empty if it has a defect. */
const Object *copy_object(Context *context, const Copy *copy);

/* Whether its path has come to lead to another file, or to none, as after an upgrade. */
bool copy_is_replaced(Context *context, const Copy *copy);

/* Why it cannot be loaded, or NULL. */
const char *copy_defect(Context *context, const Copy *copy);

const char *copy_real_path(Context *context, const Copy *copy);

/* The real path of the directory that holds the copy's name, which may itself be a link. */
const char *copy_real_directory(Context *context, const Copy *copy);

bool copy_lies_in(Context *context, const Copy *copy, const Place *place);
bool copy_covers(Context *context, const Copy *a, const Copy *b);
unsigned copy_relatives(Context *context, const Copy *copy);
