/* Answers the decision's questions from the disk. */
#include "base/arena.h"
#include "base/list.h"
#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "host/environment.h"
#include "host/files.h"
#include "host/object.h"
#include "host/packages.h"
#include "host/search.h"
#include "host/symbols.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/config/policy.h"
#include "policy/copy_file.h"
#include "policy/decide.h"
#include "policy/resolver.h"
#include "policy/survey.h"

static Survey *survey_of(Inspector *inspector)
{
    return (Survey *)inspector;
}

static bool has_versions_from(Arena *arena, const Object *requester, const char *file)
{
    List needs = symbols_version_needs(arena, requester);
    FOR_EACH (const VersionNeed, need, &needs)
        if (equal(need->file, file))
            return true;
    return false;
}

static const char *inspect_defect(Inspector *inspector, const Copy *copy)
{
    /* ld.so would fail an assertion: see redirect() in audit/requests.c. */
    Survey *survey = survey_of(inspector);
    const Request *request = &survey->situation.request;
    if (copy->loaded && !copy->named && request->needed && request->is_path &&
        has_versions_from(survey->scratch, &survey->query->requester->object, request->name))
        return "loaded, but a DT_NEEDED path cannot be led to it";
    return copy_defect(survey->resolver, copy);
}

/* A program outside the active environment has its own libstdc++ and the like. */
static bool is_on_run_path(Survey *survey, const Requester *requester, const char *name)
{
    List steps = search_order(&survey->resolver->machine, survey->scratch, requester);
    FOR_EACH (const SearchStep, step, &steps)
        if (step->from_origin && file_exists(path_join(survey->scratch, step->directory, name)))
            return true;
    return false;
}

static bool would_be_met(Survey *survey, const Requester *requester, const char *name)
{
    Resolver *resolver = survey->resolver;
    const Copy *provider = copy_with_soname(resolver, &survey->query->loaded, name);
    if (!provider) {
        Query query = {name, requester, .loaded = survey->query->loaded, .needed = true,
                       .depth = survey->query->depth + 1};
        provider = resolve(resolver, &query).copy;
    }
    List imports = imports_from(survey->scratch, &requester->object, name);
    return provider &&
           !imports_missing(survey->scratch, &imports, copy_object(resolver, provider)).count;
}

static const char *inspect_bad_dependency(Inspector *inspector, const Copy *copy)
{
    /* cuSOLVER needs cuSPARSE, which needs nvJitLink. */
    enum {
        DEEPEST = 2
    };
    Survey *survey = survey_of(inspector);
    Requester requester = {copy->path, *copy_object(survey->resolver, copy),
                           survey->query->requester};
    size_t cursor = 0;
    for (const char *name; survey->query->depth < DEEPEST &&
                           (name = object_next_needed(&requester.object, &cursor));) {
        const Library *library = catalog_parse(name).library;
        bool bad =
            library ? !(library->traits & TRAIT_DRIVER) && !would_be_met(survey, &requester, name)
                    : copy->origin == ORIGIN_ACTIVE_ENV && is_on_run_path(survey, &requester, name);
        if (bad)
            return name;
    }
    return NULL;
}

static Version inspect_version(Inspector *inspector, const Copy *copy, bool exact)
{
    return copy_version(survey_of(inspector)->resolver, copy, exact);
}

static int inspect_major(Inspector *inspector, const Copy *copy)
{
    return copy_major(survey_of(inspector)->resolver, copy);
}

static bool some_copy_defines(Survey *survey, const char *symbol)
{
    survey_gather_further(survey);
    FOR_EACH (const Copy, copy, &survey->copies) {
        Symbols symbols;
        symbols_read(&symbols, copy_object(survey->resolver, copy));
        if (symbols_find(&symbols, symbol))
            return true;
    }
    return false;
}

static const char *inspect_lacks(Inspector *inspector, const Copy *copy)
{
    Survey *survey = survey_of(inspector);
    if (!survey->imports.count)
        return NULL;
    List missing =
        imports_missing(survey->scratch, &survey->imports, copy_object(survey->resolver, copy));
    /* A name that merely looks like the library's, and that no copy has, is someone else's. */
    FOR_EACH (const Import, import, &missing)
        if (import->version || some_copy_defines(survey, import->name))
            return import->name;
    return NULL;
}

static bool inspect_covers(Inspector *inspector, const Copy *a, const Copy *b)
{
    return copy_covers(survey_of(inspector)->resolver, a, b);
}

static unsigned inspect_relatives(Inspector *inspector, const Copy *copy)
{
    return copy_relatives(survey_of(inspector)->resolver, copy);
}

static bool inspect_lies_in(Inspector *inspector, const Copy *copy, const Place *place)
{
    return copy_lies_in(survey_of(inspector)->resolver, copy, place);
}

static Loss inspect_driver_flaw(Inspector *inspector, const Copy *copy)
{
    return copy_driver_flaw(survey_of(inspector)->resolver, copy);
}

static int inspect_likely_major(Inspector *inspector)
{
    Survey *survey = survey_of(inspector);
    int loaded = 0;
    FOR_EACH (const Copy, copy, &survey->query->loaded) {
        int major = copy->library->traits & TRAIT_PICKED
                        ? 0
                        : soname_certain_major(copy->library, copy->abi);
        if (major && equal(copy->library->stem, "cudart"))
            return major;
        loaded = loaded ? loaded : major;
    }
    if (loaded)
        return loaded;
    Majors majors = environment_majors(survey->resolver);
    return majors.count == 1 ? majors.first : 0;
}

static int inspect_declared_major(Inspector *inspector)
{
    Survey *survey = survey_of(inspector);
    const Environment *environment = &survey->resolver->environment;
    if (!environment->is_conda)
        return 0;
    int major =
        conda_declared_major(&survey->resolver->machine, survey->scratch, environment->prefix);
    Root prefix = {.kind = ROOT_PREFIX, .path = environment->prefix};
    List roots = {0};
    list_add(survey->scratch, &roots, &prefix);
    List copies = copies_in_roots(survey->resolver, survey->library, &roots);
    FOR_EACH (const Copy, copy, &copies)
        if (soname_certain_major(copy->library, copy->abi) == major)
            return major;
    return 0;
}

static List inspect_further_copies(Inspector *inspector)
{
    Survey *survey = survey_of(inspector);
    survey_gather_further(survey);
    List further = {0};
    for (size_t i = survey->near_count; i < survey->copies.count; i++)
        list_add(survey->scratch, &further, survey->copies.items[i]);
    return further;
}

Inspector survey_inspector(void)
{
    return (Inspector){
        .defect = inspect_defect,
        .version = inspect_version,
        .major = inspect_major,
        .lacks = inspect_lacks,
        .bad_dependency = inspect_bad_dependency,
        .covers = inspect_covers,
        .relatives = inspect_relatives,
        .lies_in = inspect_lies_in,
        .driver_flaw = inspect_driver_flaw,
        .likely_major = inspect_likely_major,
        .declared_major = inspect_declared_major,
        .further_copies = inspect_further_copies,
    };
}
