/* The three things that `fix` asks of any installer. */
#pragma once

#include "base/list.h"
#include "cli/installers/installer.h"
#include "cli/installers/resolution.h"
#include "cli/subject/package_records.h"

/* What would these steps change? Writes only to the directory, which is empty. */
Resolution resolve_steps(const Installer *installer, const Records *records, const List *steps,
                         const char *directory);

/* Could these wheels, each a Step with its version, be installed again from an index? For the names
 * in `ready_built` its source is not enough. */
bool index_has(const Resolution *resolution, const List *steps, const List *ready_built);

/* Make those changes, and no others. Returns NULL, or how that failed, in words. */
const char *resolution_apply(const Resolution *resolution);
