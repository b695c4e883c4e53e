/* Follows DT_NEEDED entries as the loader would, and notes each request for a CUDA library. */
#pragma once

#include "base/list.h"
#include "cli/common/target.h"
#include "cli/subject/scan.h"
#include "host/search.h"

typedef struct {
    /* Of files that ask the same of the same copies, only the first has its needs here. */
    List needs;
    List preloaded; /* of LoadedCopy */
    List objects;   /* those that were loaded, NVIDIA's aside */
    size_t files;   /* how many ELF files were read */
} Rehearsal;

/* Each file that nothing else needs is loaded into a fresh process. */
Rehearsal rehearse(Target *target, const Scan *scan);

/* Whether some loaded file that is not one of NVIDIA's defines a symbol. */
bool rehearsal_defines(const Rehearsal *rehearsal, const char *symbol);

/* The requester with the chain of files that would load it, whose DT_RPATH it inherits. That starts
 * from a copy among `earlier`, from the target, or from a file in its environment. */
const Requester *rehearse_up_to(Target *target, const Requester *requester, const List *earlier);
