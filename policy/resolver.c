#include "policy/resolver.h"

#include "host/links.h"
#include "host/packages.h"
#include "host/via.h"
#include "policy/config/lookup.h"
#include "policy/copy_file.h"
#include "policy/survey.h"

Verdict resolve(Resolver *resolver, const Query *query)
{
    Survey survey;
    survey_start(&survey, resolver, query);
    survey.inspector = survey_inspector();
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

List copies_in_roots(Resolver *resolver, const Library *library, const List *roots)
{
    Requester nobody = {.path = "/"};
    Query query = {.name = library_soname(resolver->scratch, library, NO_VERSION),
                   .requester = &nobody};
    Survey survey;
    survey_start(&survey, resolver, &query);
    survey_gather_roots(&survey, roots, ORIGIN_ENV);
    return survey.copies;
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
    const char *prefix = environment_prefix(environment);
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
