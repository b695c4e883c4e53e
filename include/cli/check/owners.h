/* Findings about files that two packages both install. */
#pragma once

#include "cli/check/findings.h"
#include "policy/decide/copy.h"

void check_owners(Checkup *checkup, const Copy *copy);

/* Builds of one project, such as onnxruntime and onnxruntime-gpu, that overwrite each other. */
void check_rival_builds(Checkup *checkup);
