/* A copy's version, CUDA major and package, learnt without running it. */
#pragma once

#include "base/list.h"
#include "base/version.h"
#include "policy/copies/context.h"
#include "policy/decide/copy.h"

/* Unless `exact`, may stop at the minor where the rest is costly to learn. */
Version copy_version(Context *context, const Copy *copy, bool exact);

/* Its CUDA major, or 0. */
int copy_major(Context *context, const Copy *copy);

/* The packages that list the copy as theirs; those that record its present size come first. */
List copy_packages(Context *context, const Copy *copy);
