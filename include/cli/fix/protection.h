/* What `fix` never gives up: a package that no index could give back, and a build for the GPU. */
#pragma once

#include "base/list.h"
#include "cli/check/findings.h"
#include "cli/installers/installer.h"
#include "cli/installers/resolution.h"
#include "cli/subject/package_records.h"

/* A package that stays. */
typedef struct {
    const Package *record;
    const char *reason; /* "was built from source" */
} Protected;

/* Why the package's own records show that no index has it, or NULL. */
const char *why_irreplaceable(const Installer *installer, const Package *record);

/* Whether it is a project's own code, or from git or a file that the project's lock names. The
 * project installs those anew from the same place. */
bool is_from_locked_source(const Installer *installer, const Package *record);

bool asks_for_rebuild(const List *steps, const Package *record);

/* The Protected that the steps themselves would replace or remove. */
List protected_from_steps(const Installer *installer, const Records *records, const List *steps);

/* Those that the installer's whole answer to them would. This asks the index about the rest. */
List protected_from_resolution(const Resolution *resolution, const List *steps);

/* The names of what can use the GPU now, such as "torch". */
List projects_on_gpu(const Checkup *checkup);

/* One of those that is left with a build for the CPU, or NULL. */
const Package *now_without_gpu(const Checkup *after, const List *on_gpu);
