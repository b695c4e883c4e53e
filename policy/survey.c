#include "policy/survey.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "host/environment.h"
#include "host/files.h"
#include "host/links.h"
#include "host/loader_cache.h"
#include "host/machine.h"
#include "host/search.h"
#include "host/via.h"
#include "policy/catalog/names.h"
#include "policy/config/policy.h"
#include "policy/copy_file.h"
#include "policy/layout.h"

static bool is_driver(const Survey *survey)
{
    return survey->library->traits & TRAIT_DRIVER;
}

void survey_start(Survey *survey, Resolver *resolver, const Query *query)
{
    LibraryName name = catalog_parse(query->name);
    const Copy *asker = query->requester_copy;
    *survey = (Survey){
        .resolver = resolver,
        .scratch = resolver->scratch,
        .query = query,
        .library = name.library,
        .stem = library_name(resolver->scratch, name.library, query->name),
        .requesters_site = site_around(resolver->scratch, query->requester->path),
    };
    survey->situation = (Situation){
        .request =
            {
                .name = query->name,
                .parsed = name,
                .is_path = strchr(query->name, '/') != NULL,
                .needed = query->needed,
                .preload = query->preload,
                .from_family = asker && same_family(asker->library, name.library),
                .requester_major = object_major(&query->requester->object),
            },
        .rules = policy_rules(&resolver->policy, name.library),
        .policy_error = resolver->policy.error,
        .jetson = resolver->jetson,
        .thorough = query->thorough,
        .inspector = &survey->inspector,
    };
}

static bool any_root_holds(Survey *survey, const List *roots, const char *real_directory)
{
    FOR_EACH (const Root, root, roots)
        if (root_holds(&survey->resolver->machine, root, real_directory))
            return true;
    return false;
}

static bool is_bundled(Survey *survey, const Copy *copy, const char *real_directory)
{
    bool reached = false;
    const char *directory = path_parent(survey->scratch, copy->path);
    FOR_EACH (const SearchStep, step, &survey->steps)
        reached = reached || (step->from_origin && same_path(step->directory, directory));
    if (!reached || is_default_directory(real_directory))
        return false;
    List toolkits = machine_toolkits(&survey->resolver->machine, survey->scratch);
    FOR_EACH (const char, toolkit, &toolkits)
        if (path_within(real_directory, machine_real_path(&survey->resolver->machine, toolkit)))
            return false;
    return true;
}

Origin survey_origin(Survey *survey, const Copy *copy)
{
    Resolver *resolver = survey->resolver;
    if (is_driver(survey) && !survey->situation.thorough)
        return ORIGIN_SYSTEM;
    const char *directory = copy_real_directory(resolver, copy);
    const char *site = survey->requesters_site;
    if (any_root_holds(survey, &resolver->environment.roots, directory) ||
        (site && path_within(directory, machine_real_path(&resolver->machine, site))))
        return ORIGIN_ENV;
    if (is_bundled(survey, copy, directory))
        return ORIGIN_BUNDLE;
    if (any_root_holds(survey, &resolver->environment.active_roots, directory))
        return ORIGIN_ACTIVE_ENV;
    FOR_EACH (const Place, place, &survey->situation.rules.prefer)
        if (place->kind == PLACE_DIRECTORY && copy_lies_in(resolver, copy, place))
            return ORIGIN_PREFERRED;
    return ORIGIN_SYSTEM;
}

static Copy *add_loaded(Survey *survey, const Copy *loaded)
{
    Copy *copy = ARENA_NEW(survey->scratch, Copy);
    if (copy) {
        *copy = *loaded;
        copy->is_requester = loaded == survey->query->requester_copy;
    }
    list_add(survey->scratch, &survey->copies, copy);
    return copy;
}

/* A file is one copy however many paths lead to it. NULL if there is none at this one. Its origin
 * is settled once all the ways to it are known. */
static Copy *add_copy(Survey *survey, const char *path, Via via)
{
    CopyFile *file = path ? copy_file_at(survey->resolver, path) : NULL;
    if (!file)
        return NULL;
    Copy *copy = copy_among(&survey->copies, file);
    const Copy *loaded = copy ? NULL : copy_among(&survey->query->loaded, file);
    if (loaded)
        return add_loaded(survey, loaded);
    if (copy || !(copy = ARENA_NEW(survey->scratch, Copy)))
        return copy;
    *copy = (Copy){.path = file->path, .library = survey->library, .via = via, .file = file};
    copy->origin = ORIGIN_SYSTEM;
    copy->abi = catalog_parse(path).abi;
    if (!copy->abi.count)
        copy->abi = copy_examined(survey->resolver, copy)->soname_abi;
    list_add(survey->scratch, &survey->copies, copy);
    return copy;
}

static void settle_origins(Survey *survey, size_t first)
{
    for (size_t i = first; i < survey->copies.count; i++) {
        Copy *copy = survey->copies.items[i];
        if (copy->origin != ORIGIN_ENV && !copy->loaded) {
            Origin origin = survey_origin(survey, copy);
            copy->origin = origin < copy->origin ? origin : copy->origin;
        }
    }
}

/* Adds the library's files among these paths, the sonames first, and returns their copies. */
static List add_matching(Survey *survey, const List *paths, Via via)
{
    List found = {0};
    for (int kind = NAME_SONAME; kind >= NAME_UNVERSIONED; kind--) {
        FOR_EACH (const char, path, paths) {
            LibraryName name = catalog_parse(path);
            if (name.library == survey->library && name.kind == (NameKind)kind)
                list_add(survey->scratch, &found, add_copy(survey, path, via));
        }
    }
    return found;
}

/* Looks in a directory, or for NULL in the loader's cache. */
static List add_directory(Survey *survey, const char *directory, Via via)
{
    Arena *scratch = survey->scratch;
    if (!survey->soname) {
        const char *start = format(scratch, "lib%s.so", survey->stem);
        List paths = directory ? machine_glob(&survey->resolver->machine, scratch, directory, start)
                               : loader_cache_find(&survey->resolver->machine, start);
        return add_matching(survey, &paths, via);
    }
    List found = {0};
    List paths =
        directory ? (List){0} : loader_cache_find(&survey->resolver->machine, survey->soname);
    list_add(scratch, &paths, directory ? path_join(scratch, directory, survey->soname) : NULL);
    FOR_EACH (const char, path, &paths)
        if (equal(path_base(path), survey->soname))
            list_add(scratch, &found, add_copy(survey, path, via));
    return found;
}

static void add_environment(Survey *survey, const List *directories, Origin origin)
{
    const Request *request = &survey->situation.request;
    bool by_other_name = !request->is_path && request->parsed.kind == NAME_FULL_VERSION;
    FOR_EACH (const char, directory, directories) {
        List found = add_directory(survey, directory, VIA_ENVIRONMENT);
        if (by_other_name) {
            const char *path = path_join(survey->scratch, directory, request->name);
            Copy *copy = add_copy(survey, path, VIA_ENVIRONMENT);
            if (copy)
                copy->named = true;
            list_add(survey->scratch, &found, copy);
        }
        FOR_EACH (Copy, copy, &found) {
            copy->origin = origin < copy->origin ? origin : copy->origin;
            copy->layout_rank = copy->layout_rank ? copy->layout_rank : ++survey->laid_out;
        }
    }
}

void survey_gather_roots(Survey *survey, const List *roots, Origin origin)
{
    List directories = {0};
    layout_of_roots(survey->resolver, survey->library, roots, &directories);
    add_environment(survey, &directories, origin);
}

static void gather_environment(Survey *survey)
{
    const Environment *environment = &survey->resolver->environment;
    List roots = {0};
    Root site = {.kind = ROOT_SITE, .path = survey->requesters_site};
    list_add(survey->scratch, &roots, site.path ? &site : NULL);
    FOR_EACH (const Root, root, &environment->roots)
        if (!equal(root->path, site.path))
            list_add(survey->scratch, &roots, root);
    survey_gather_roots(survey, &roots, ORIGIN_ENV);
    survey_gather_roots(survey, &environment->active_roots, ORIGIN_ACTIVE_ENV);
}

/* A preferred directory may hold the libraries, or be a toolkit, a prefix or a site. */
static void gather_preferred(Survey *survey)
{
    FOR_EACH (const Place, place, &survey->situation.rules.prefer) {
        if (place->kind != PLACE_DIRECTORY)
            continue;
        List directories = {0};
        list_add(survey->scratch, &directories, place->directory);
        layout_of_prefix(survey->resolver, survey->library, place->directory, &directories);
        layout_of_site(survey->resolver, survey->library, place->directory, &directories);
        FOR_EACH (const char, directory, &directories) {
            List found = add_directory(survey, directory, VIA_PREFER);
            FOR_EACH (Copy, copy, &found) {
                copy->place = copy->place ? copy->place : place;
                copy->origin = copy->origin == ORIGIN_SYSTEM ? ORIGIN_PREFERRED : copy->origin;
            }
        }
    }
}

static bool can_lead(Survey *survey, const Copy *member)
{
    const Request *request = &survey->situation.request;
    if (member->library == survey->library || member->library->traits & TRAIT_MANY ||
        !same_family(member->library, survey->library) ||
        !sonames_go_together(member->library, member->abi, survey->library, request->parsed.abi))
        return false;
    if (!request->requester_major || member == survey->query->requester_copy ||
        soname_major(survey->library, request->parsed.abi))
        return true;
    int major = copy_major(survey->resolver, member);
    return !major || major == request->requester_major;
}

/* The loaded member whose install the request should come from: a part if there is one, else the
 * requester, else the first. */
static const Copy *family_leader(Survey *survey)
{
    const Copy *asker = survey->query->requester_copy;
    bool from_family = survey->situation.request.from_family;
    const Copy *leader = from_family && can_lead(survey, asker) ? asker : NULL;
    FOR_EACH (const Copy, member, &survey->query->loaded) {
        if (!can_lead(survey, member) ||
            (from_family &&
             !sonames_go_together(member->library, member->abi, asker->library, asker->abi)))
            continue;
        if (member->library->traits & survey->library->traits & TRAIT_PART)
            return survey->situation.loaded_part = member;
        leader = leader ? leader : member;
    }
    return leader;
}

static void gather_family(Survey *survey)
{
    const Copy *leader = survey->library->family[0] ? family_leader(survey) : NULL;
    if (!leader)
        return;
    Arena *scratch = survey->scratch;
    const char *directory = path_parent(scratch, leader->path);
    List found = add_directory(survey, directory, VIA_FAMILY);
    if (!found.count) {
        const char *target = path_follow(scratch, leader->path);
        found = add_directory(survey, path_parent(scratch, target), VIA_FAMILY);
    }
    FOR_EACH (Copy, copy, &found) {
        copy->beside_family =
            sonames_go_together(leader->library, leader->abi, copy->library, copy->abi);
        copy->origin = leader->origin < copy->origin ? leader->origin : copy->origin;
    }
    FOR_EACH (Copy, copy, &survey->copies)
        if (copy->loaders_choice && same_path(path_parent(scratch, copy->path), directory))
            copy->beside_family = true;
}

/* The path that the requester leads to is kept as spelt, because $ORIGIN follows from it. Where the
 * machine's search meets a link to the environment's file, the environment's path is kept. */
static void make_loaders_choice(Survey *survey, Copy *choice, const char *path, Via via)
{
    FOR_EACH (Copy, copy, &survey->copies)
        copy->named = false;
    choice->loaders_choice = true;
    choice->named = request_names_a_copy(&survey->situation.request);
    CopyFile *file =
        equal(choice->path, path) ? choice->file : copy_file_at(survey->resolver, path);
    bool is_link_to_own = choice->origin == ORIGIN_ENV &&
                          (via == VIA_LIBRARY_PATH || via == VIA_CACHE || via == VIA_DEFAULT);
    if (file && !choice->loaded && !is_link_to_own) {
        choice->file = file;
        choice->path = file->path;
        choice->via = via;
    }
}

static void gather_loaders_choice(Survey *survey)
{
    const Copy *choice = NULL;
    FOR_EACH (const SearchStep, step, &survey->steps) {
        /* Past the loader's choice, only a bundle is of interest. */
        bool is_run_path = step->via == VIA_RPATH || step->via == VIA_RUNPATH;
        if (choice && (!is_run_path || (choice->on_run_path && choice->origin == ORIGIN_ENV)))
            continue;
        const char *path =
            search_path(&survey->resolver->machine, survey->scratch, step, survey->query->name);
        Copy *copy = add_copy(survey, path, step->via);
        if (!copy)
            continue;
        copy->on_run_path |= is_run_path;
        if (!choice && (copy->loaded || !copy_examined(survey->resolver, copy)->loader_skips)) {
            make_loaders_choice(survey, copy, path, step->via);
            choice = copy;
        }
    }
}

/* Returns whether anything could still take the named file's place. */
static bool gather_path(Survey *survey)
{
    const Query *query = survey->query;
    const char *path =
        search_expand(&survey->resolver->machine, survey->scratch, query->requester, query->name);
    Copy *named = add_copy(survey, path, VIA_PATH);
    if (!named)
        return false;
    make_loaders_choice(survey, named, path, VIA_PATH);
    survey->situation.request.parsed.abi = named->abi;
    return !named->loaded || survey->situation.thorough;
}

static const char *soname_to_find(Survey *survey)
{
    const LibraryName *name = &survey->situation.request.parsed;
    /* The driver's sonames end in .1, but for those that are a full version. */
    if (is_driver(survey) && !name->abi.count)
        return format(survey->scratch, "%s%s", path_base(survey->query->name),
                      name->number.count ? "" : ".1");
    const char *number = version_text(survey->scratch, name->abi);
    return number ? format(survey->scratch, "lib%s.so.%s", survey->stem, number) : NULL;
}

void survey_gather(Survey *survey)
{
    const Query *query = survey->query;
    if (!(survey->library->traits & TRAIT_MANY))
        FOR_EACH (const Copy, loaded, &query->loaded)
            if (loaded->library == survey->library)
                add_loaded(survey, loaded);

    bool is_path = survey->situation.request.is_path;
    bool open = !is_path || gather_path(survey);
    survey->soname = soname_to_find(survey);
    if (open) {
        survey->steps = search_order(&survey->resolver->machine, survey->scratch, query->requester);
        if (!is_driver(survey)) {
            gather_preferred(survey);
            gather_environment(survey);
        }
        if (!is_path)
            gather_loaders_choice(survey);
        if (!is_driver(survey))
            gather_family(survey);
    }
    settle_origins(survey, 0);
    survey->near_count = survey->copies.count;
}

void survey_gather_further(Survey *survey)
{
    if (survey->further_gathered)
        return;
    survey->further_gathered = true;
    size_t first = survey->copies.count;
    List directories = {0};
    if (is_driver(survey)) {
        directories = machine_driver_directories(survey->scratch);
    } else {
        List toolkits = machine_toolkits(&survey->resolver->machine, survey->scratch);
        FOR_EACH (const char, toolkit, &toolkits)
            layout_of_prefix(survey->resolver, survey->library, toolkit, &directories);
    }

    List by_soname = {0};
    FOR_EACH (const SearchStep, step, &survey->steps) {
        List found = add_directory(survey, step->directory, step->via);
        list_add_all(survey->scratch, &by_soname, &found);
    }
    FOR_EACH (const char, directory, &directories) {
        List found = add_directory(survey, directory,
                                   is_driver(survey) ? VIA_DRIVER_DIRECTORY : VIA_TOOLKIT);
        list_add_all(survey->scratch, &by_soname, &found);
    }
    for (size_t i = by_soname.count; i-- > 0;)
        ((Copy *)by_soname.items[i])->search_rank = (int)i + 1;
    settle_origins(survey, first);
}
