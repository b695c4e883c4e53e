/* Follows DT_NEEDED entries as the loader would, and notes each request for a CUDA library. */
#pragma once

#include "base/list.h"
#include "cli/common/target.h"
#include "cli/rehearsal/scan.h"
#include "host/search.h"
#include "policy/catalog/libraries.h"
#include "policy/copies/loaded.h"
#include "policy/copies/query.h"
#include "policy/decide/candidate.h"
#include "policy/decide/copy.h"
#include "policy/decide/verdict.h"

typedef struct {
    Query query;
    const Library *library;
    Verdict verdict;
    const Candidate *loaders_choice; /* what loads without the module; may be NULL */
    const Candidate *answer;         /* and with it */
    /* For each of those, a member of its family, of another release, that loads first. */
    const LoadedCopy *loaders_choice_mismatch;
    const LoadedCopy *answer_mismatch;
    /* The load would fail by itself for want of some other library, so the file is meant to come
     * after its framework, which has loaded CUDA by then. */
    bool comes_later;
    /* The load starts outside NVIDIA's libraries, and finds them all without the module. */
    bool works_bare;
} Need;

typedef struct {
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

/* Adds what a need brings in, unless that is NULL. */
void need_loads(const Need *need, const Candidate *candidate, Loaded *loaded);
