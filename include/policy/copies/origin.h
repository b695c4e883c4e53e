/* Whose a copy is: the environment's, a bundle's or the system's. */
#pragma once

#include "base/list.h"
#include "policy/catalog/names.h"
#include "policy/copies/context.h"
#include "policy/decide/copy.h"

/* `site` is the site-packages that the requester lies in, or NULL, and `steps` its search. */
Origin copy_origin(Context *context, const Copy *copy, const char *site, const List *steps);

/* Describes the file at a path as a copy, in strings that last. If it is the `expected` one, which
 * may be NULL, it keeps that one's origin. False if the file is not there. */
bool copy_identify(Context *context, const char *path, LibraryName name, const Copy *expected,
                   Copy *copy);
