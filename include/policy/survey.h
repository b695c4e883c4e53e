/* Gathers the copies that could answer one request. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "policy/catalog/libraries.h"
#include "policy/decide.h"
#include "policy/resolver.h"

typedef struct {
    Inspector inspector; /* first, so that its functions can find the rest */
    Resolver *resolver;
    Arena *scratch;
    const Query *query;
    Situation situation;
    const Library *library;
    const char *stem;
    const char *soname; /* the file name to look for; NULL to list those of every major */
    const char *requesters_site;
    List steps; /* the loader's search */
    List copies;
    List imports;
    int laid_out;
    bool further_gathered;
    size_t near_count; /* the copies after these are the further ones */
} Survey;

void survey_start(Survey *survey, Resolver *resolver, const Query *query);

/* The loaded copies, the named one, those of the family, `prefer` and the environment, and the
 * loader's choice. */
void survey_gather(Survey *survey);

/* The rest of the loader's search, and the toolkits. */
void survey_gather_further(Survey *survey);

/* Only the copies in these roots. */
void survey_gather_roots(Survey *survey, const List *roots, Origin origin);

Origin survey_origin(Survey *survey, const Copy *copy);

/* The functions that answer the decision's questions about a survey's copies. */
Inspector survey_inspector(void);

/* The copies of a library, of any major, in some of the environment's roots. */
List copies_in_roots(Resolver *resolver, const Library *library, const List *roots);
