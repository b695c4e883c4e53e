/* A copy's version, CUDA major and package, learnt without running it. */
#pragma once

#include "base/list.h"
#include "base/version.h"
#include "host/packages.h"
#include "policy/copies/context.h"
#include "policy/decide/copy.h"

/* Unless `exact`, may stop at the minor where the rest is costly to learn. */
Version copy_version(Context *context, const Copy *copy, bool exact);

/* Its CUDA major, or 0. */
int copy_major(Context *context, const Copy *copy);

/* The packages that list the copy as theirs; those that record its present size come first. */
List copy_packages(Context *context, const Copy *copy);

/* The wheel that lists a file, among those whose names start so; or NULL. */
const Package *owner_among(Context *context, const char *path, const char *start);

/* The same among those that start like its directory, if they are few, which saves reading every
 * RECORD. */
const Package *likely_owner(Context *context, const char *path);
