/* Answers the decision's questions from the disk. */
#include "survey.h"

#include "path.h"
#include "symbols.h"

static Survey *survey_of(Inspector *inspector)
{
    return (Survey *)inspector;
}

static const char *inspect_defect(Inspector *inspector, const Copy *copy)
{
    return copy_defect(survey_of(inspector)->resolver, copy);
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
    FOR_EACH (const Copy, copy, &survey->query->loaded)
        if (equal(copy->library->stem, "cudart") && copy->abi.count)
            return copy->abi.parts[0];
    Majors majors = environment_majors(survey->resolver);
    return majors.count == 1 ? majors.first : 0;
}

/* The copies of a library, of any major, in some of the environment's roots. */
static List copies_in_roots(Resolver *resolver, const Library *library, const List *roots)
{
    Requester nobody = {.path = "/"};
    Query query = {.name = library_soname(resolver->scratch, library, NO_VERSION),
                   .requester = &nobody};
    Survey survey;
    survey_start(&survey, resolver, &query);
    survey_gather_roots(&survey, roots, ORIGIN_ENV);
    return survey.copies;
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

Verdict resolve(Resolver *resolver, const Query *query)
{
    Survey survey;
    survey_start(&survey, resolver, query);
    survey.inspector = (Inspector){
        .defect = inspect_defect,
        .version = inspect_version,
        .major = inspect_major,
        .lacks = inspect_lacks,
        .covers = inspect_covers,
        .relatives = inspect_relatives,
        .lies_in = inspect_lies_in,
        .driver_flaw = inspect_driver_flaw,
        .likely_major = inspect_likely_major,
        .declared_major = inspect_declared_major,
        .further_copies = inspect_further_copies,
    };
    survey_gather(&survey);
    const Object *requester = &query->requester->object;
    const char *entry = query->needed ? search_needed_entry(requester, query->name) : NULL;
    if (entry)
        survey.imports = imports_from(survey.scratch, requester, entry);
    survey.situation.copies = survey.copies;
    return decide(survey.scratch, &survey.situation);
}

Copy copy_as_loaded(const Copy *copy, const Query *query)
{
    return (Copy){
        .path = copy->path,
        .library = copy->library,
        .abi = copy->abi,
        .origin = copy->origin,
        .via = query->preload ? VIA_PRELOAD : copy->via,
        .file = copy->file,
        .loaded = true,
        .asked_by = query->requester->path,
        .picked = copy->picked,
    };
}

List resolver_inventory(Resolver *resolver, const Library *library, const Requester *requester)
{
    Query query = {.name = library_soname(resolver->scratch, library, NO_VERSION),
                   .requester = requester,
                   .thorough = true};
    Survey survey;
    survey_start(&survey, resolver, &query);
    survey_gather(&survey);
    survey_gather_further(&survey);
    return survey.copies;
}

bool resolver_identify(Resolver *resolver, const char *path, LibraryName name, const Copy *expected,
                       Copy *copy)
{
    CopyFile *file = copy_file_at(resolver, path_absolute(resolver->scratch, path));
    if (!file)
        return false;
    *copy = (Copy){.path = file->path,
                   .library = name.library,
                   .abi = name.abi,
                   .via = VIA_PATH,
                   .file = file};
    if (!copy->abi.count)
        copy->abi = copy_examined(resolver, copy)->soname_abi;
    copy->asked_by = expected ? expected->asked_by : NULL;
    if (expected && expected->file && same_file(&expected->file->status, &file->status)) {
        copy->origin = expected->origin;
        copy->via = expected->via;
        copy->picked = expected->picked;
        return true;
    }
    Requester nobody = {.path = "/"};
    Query query = {.name = library_soname(resolver->scratch, name.library, name.abi),
                   .requester = &nobody,
                   .thorough = true};
    Survey survey;
    survey_start(&survey, resolver, &query);
    copy->origin = survey_origin(&survey, copy);
    return true;
}

static void count_majors(Resolver *resolver, const char *stem, const List *roots, Majors *majors)
{
    List copies = copies_in_roots(resolver, catalog_find(stem), roots);
    FOR_EACH (const Copy, copy, &copies) {
        int major = soname_certain_major(copy->library, copy->abi);
        if (major && major != majors->first && majors->count++ == 0)
            majors->first = major;
    }
}

Majors environment_majors(Resolver *resolver)
{
    const Environment *environment = &resolver->environment;
    const char *prefix = environment->prefix ? environment->prefix : environment->active_prefix;
    int declared = prefix ? conda_declared_major(&resolver->machine, resolver->scratch, prefix) : 0;
    if (declared)
        return (Majors){declared, 1};

    static const char telling[][12] = {"cudart", "nvrtc", "nvJitLink", "cublas"};
    Majors majors = {0};
    for (size_t i = 0; i < COUNT_OF(telling) && !majors.count; i++) {
        count_majors(resolver, telling[i], &environment->roots, &majors);
        count_majors(resolver, telling[i], &environment->active_roots, &majors);
    }
    return majors;
}

void resolver_init(Resolver *resolver, Arena *memory, const Process *process,
                   const char *policy_file)
{
    *resolver = (Resolver){.jetson = machine_is_jetson(), .scratch = &resolver->machine.scratch};
    machine_init(&resolver->machine, memory, process);
    resolver->environment = environment_find(&resolver->machine);
    resolver->policy = policy_find(&resolver->machine, &resolver->environment, policy_file);
    if (policy_needs_environment_major(&resolver->policy)) {
        Majors majors = environment_majors(resolver);
        policy_set_environment_major(&resolver->policy, memory, majors.first, majors.count);
    }
}

void resolver_rest(Resolver *resolver)
{
    FOR_EACH (CopyFile, file, &resolver->open_files) {
        object_close(&file->object);
        file->is_open = false;
    }
    resolver->open_files = (List){0};
    resolver->looked_at = (Map){0};
    machine_rest(&resolver->machine);
}
