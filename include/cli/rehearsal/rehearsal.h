/* Follows DT_NEEDED entries as the loader would, and notes each request for a CUDA library. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "cli/common/target.h"
#include "cli/rehearsal/scan.h"
#include "policy/catalog/libraries.h"
#include "policy/decide.h"
#include "policy/resolver.h"

typedef struct {
    Query query;
    const Library *library;
    Verdict verdict;
    const Copy *original; /* what loads without the module; may be NULL */
    const Copy *answer;   /* and with it */
    const Copy
        *original_stranger; /* a member of its family, of another release, that loads first */
    const Copy *answer_stranger;
    /* The load would fail by itself for want of some other library, so the file is meant to come
     * after its framework, which has loaded CUDA by then. */
    bool comes_later;
    /* The load starts outside NVIDIA's libraries, and finds them all without the module. */
    bool works_bare;
} Need;

typedef struct {
    List needs;
    List preloaded; /* of Copy */
    List objects;   /* those that were loaded, NVIDIA's aside */
    size_t files;   /* how many ELF files were read */
} Rehearsal;

/* Each file that nothing else needs is loaded into a fresh process. */
Rehearsal rehearse(Target *target, const Scan *scan);

/* Whether some loaded file that is not one of NVIDIA's defines a symbol. */
bool rehearsal_defines(const Rehearsal *rehearsal, const char *symbol);

/* Adds the copy, as the query leaves it, unless it is NULL or its file is there already. */
void add_as_loaded(Arena *arena, List *loaded, const Copy *copy, const Query *query);
