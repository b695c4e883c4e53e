#include "cli/rehearsal/rehearsal.h"

#include <string.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/common/output.h"
#include "host/environment.h"
#include "host/files.h"
#include "host/links.h"
#include "host/machine.h"
#include "host/object.h"
#include "host/process.h"
#include "host/symbols.h"
#include "policy/catalog/known_packages.h"
#include "policy/catalog/names.h"
#include "policy/config/policy.h"
#include "policy/copies/context.h"
#include "policy/copies/environment_majors.h"
#include "policy/copies/origin.h"
#include "policy/copies/provenance.h"
#include "policy/copies/resolve.h"
#include "policy/copies/survey.h"

typedef struct {
    Target *target;
    Arena *arena;
    Context *context;
    Map objects; /* by path, opened once */
    size_t files;
    List others;
    Map noted;
    List needs;
} Stage;

/* One imagined process. */
typedef struct {
    List queue; /* of Requester */
    Map names;
    Loaded loaded;
    Loaded loaders_choices; /* what it would have without the module */
    List needs;
    bool incomplete;
    bool starts_in_catalog;
} Load;

static const Object *object_at_path(Stage *stage, const char *path)
{
    static const Object nothing;
    const Object *known = map_get(&stage->objects, path);
    if (known)
        return known == &nothing ? NULL : known;
    Object opened;
    Object *object = object_open(&opened, path) ? NULL : ARENA_NEW(stage->arena, Object);
    map_put(stage->arena, &stage->objects, path, object ? object : &nothing);
    if (!object)
        return NULL;
    *object = opened;
    stage->files++;
    if (!catalog_parse(path).library)
        list_add(stage->arena, &stage->others, object);
    return object;
}

static bool enqueue(Stage *stage, Load *load, const char *path, const Requester *parent)
{
    const Object *object = path ? object_at_path(stage, path) : NULL;
    Requester *requester = object ? ARENA_NEW(stage->arena, Requester) : NULL;
    if (!requester)
        return false;
    *requester = (Requester){path, *object, parent};
    const char *soname = object_entry_string(object, DT_SONAME);
    if (soname)
        map_put(stage->arena, &load->names, soname, soname);
    list_add(stage->arena, &load->queue, requester);
    return true;
}

/* The requester's search order is worked out at its first use. */
static void load_other(Stage *stage, Load *load, const Requester *requester, List *steps,
                       const char *name)
{
    Machine *machine = &stage->context->machine;
    if (strchr(name, '/')) {
        load->incomplete |=
            !enqueue(stage, load, search_expand(machine, stage->arena, requester, name), requester);
        return;
    }
    if (!steps->count)
        *steps = search_order(machine, stage->arena, requester);
    FOR_EACH (const SearchStep, step, steps)
        if (enqueue(stage, load, search_path(machine, stage->arena, step, name), requester))
            return;
    load->incomplete = true;
}

void need_loads(const Need *need, const Candidate *candidate, Loaded *loaded)
{
    if (candidate)
        loaded_add(loaded, query_loads(&need->query, candidate));
}

static Load load_new(const Stage *stage)
{
    return (Load){.loaded.arena = stage->arena, .loaders_choices.arena = stage->arena};
}

/* Once its soname is loaded, a request never reaches the module. */
static const Candidate *already_loaded(Stage *stage, const Loaded *loaded, const char *name)
{
    const LoadedCopy *holder = loaded_with_soname(stage->context, &loaded->copies, name);
    Candidate *candidate = holder ? ARENA_NEW(stage->arena, Candidate) : NULL;
    if (candidate)
        *candidate = (Candidate){holder->copy, holder};
    return candidate;
}

static void load_library(Stage *stage, Load *load, const Requester *requester, const char *name,
                         Asking how)
{
    Context *context = stage->context;
    Need *need = ARENA_NEW(stage->arena, Need);
    if (!need)
        return;
    need->query = query_new(context, name, requester, &load->loaded.copies, how);
    need->library = need->query.request.parsed.library;
    need->loaders_choice = already_loaded(stage, &load->loaders_choices, name);
    need->answer = already_loaded(stage, &load->loaded, name);
    if (!need->answer) {
        need->verdict = resolve(context, &need->query);
        need->answer =
            verdict_in_effect(&need->verdict, policy_rules(&context->policy, need->library).mode);
        if (!need->loaders_choice)
            need->loaders_choice = verdict_loaders_choice(&need->verdict);
        if (need->answer && !need->answer->loaded)
            enqueue(stage, load, need->answer->copy.path, requester);
    }
    if (need->loaders_choice)
        need->loaders_choice_mismatch = loaded_of_other_release(
            context, &load->loaders_choices.copies, &need->loaders_choice->copy);
    if (need->answer)
        need->answer_mismatch =
            loaded_of_other_release(context, &load->loaded.copies, &need->answer->copy);
    need_loads(need, need->loaders_choice, &load->loaders_choices);
    need_loads(need, need->answer, &load->loaded);
    list_add(stage->arena, &load->needs, need);
}

static void load_first_part(Stage *stage, Load *load, const Requester *requester)
{
    FOR_EACH (const LoadedCopy, loaded, &load->loaded.copies) {
        const Copy *front = &loaded->copy;
        const Library *part =
            equal(front->path, requester->path) ? first_part_of(front->library, front->abi) : NULL;
        if (part)
            load_library(stage, load, requester, library_soname(stage->arena, part, front->abi),
                         ASKED_BY_DLOPEN);
    }
}

static void follow(Stage *stage, Load *load)
{
    for (size_t i = 0; i < load->queue.count; i++) {
        const Requester *requester = load->queue.items[i];
        List steps = {0};
        size_t cursor = 0;
        for (const char *name; (name = object_next_needed(&requester->object, &cursor));) {
            if (catalog_parse(name).library)
                load_library(stage, load, requester, name, ASKED_AS_NEEDED);
            else if (map_add_new(stage->arena, &load->names, name))
                load_other(stage, load, requester, &steps, name);
        }
        load_first_part(stage, load, requester);
    }
}

static void note_needs(Stage *stage, const Load *load)
{
    Arena *arena = stage->arena;
    bool works_bare = !load->starts_in_catalog;
    FOR_EACH (const Need, need, &load->needs)
        works_bare &= need->loaders_choice || need->library->traits & TRAIT_DRIVER;
    FOR_EACH (Need, need, &load->needs) {
        need->comes_later = load->incomplete;
        need->works_bare = works_bare;
        const char *key =
            format(arena, "%s\n%s\n%s\n%s\n%d%d", path_tidy(arena, need->query.requester->path),
                   need->query.request.name,
                   need->loaders_choice ? path_tidy(arena, need->loaders_choice->copy.path) : "",
                   need->answer ? path_tidy(arena, need->answer->copy.path) : "", need->comes_later,
                   need->works_bare);
        if (map_add_new(arena, &stage->noted, key))
            list_add(arena, &stage->needs, need);
    }
}

static void load_preloads(Stage *stage, Load *load, const Requester *program)
{
    List preloads = process_preloads(&stage->target->process, stage->arena);
    FOR_EACH (const char, name, &preloads)
        if (catalog_parse(name).library)
            load_library(stage, load, program, name, ASKED_AT_START);
}

/* Returns the requesters that it comes to. */
static List load_entry(Stage *stage, const char *path)
{
    Target *target = stage->target;
    const Object *object = object_at_path(stage, path);
    if (!object)
        return (List){0};
    /* A program's $ORIGIN is where it really is. */
    bool is_program = object_is_program(object, path);
    Requester *program = ARENA_NEW(stage->arena, Requester);
    if (!program)
        return (List){0};
    *program = is_program ? (Requester){path_real(stage->arena, path), *object} : target->program;

    Load load = load_new(stage);
    load_preloads(stage, &load, program);
    LoadedCopy self = {.asked_by = program->path};
    LibraryName name = catalog_parse(path);
    load.starts_in_catalog = name.library != NULL;
    if (name.library && copy_identify(stage->context, path, name, NULL, &self.copy)) {
        loaded_add(&load.loaded, self);
        loaded_add(&load.loaders_choices, self);
    }
    if (is_program)
        list_add(stage->arena, &load.queue, program);
    else
        enqueue(stage, &load, path, program);
    follow(stage, &load);
    note_needs(stage, &load);
    return load.queue;
}

/* The N of cuN or cudaN in a file's name or its directory's: 12, or 128 for 12.8. */
static int variant_number(Arena *arena, const char *path)
{
    const char *site = site_around(arena, path);
    const char *inside = site ? path_within(path_tidy(arena, path), site) : NULL;
    int number = 0;
    for (const char *at = inside; at && !path_within(inside, "nvidia") && (at = strstr(at, "cu"));
         at++) {
        const char *rest = after_prefix(at, "cuda") ? at + strlen("cuda") : at + strlen("cu");
        int found = at > inside && strchr("/_-.", at[-1]) ? read_number(&rest) : -1;
        number = found >= 10 && found < 1000 ? found : number;
    }
    return number;
}

/* Some packages carry a build for each CUDA release, and load only the one that fits. */
static bool is_unused_variant(Stage *stage, const Binary *binary, Version runtime)
{
    int number =
        stage->target->file || !runtime.count ? 0 : variant_number(stage->arena, binary->path);
    Version version =
        number < 100 ? (Version){{number}, 1} : (Version){{number / 10, number % 10}, 2};
    return number && version_compare(version, runtime) != 0;
}

static Version environment_runtime(Stage *stage)
{
    Majors majors = context_majors(stage->context);
    Version version = {{majors.first}, majors.count == 1};
    List copies = copies_in_reach(stage->context, catalog_find("cudart"), &stage->target->program);
    const Candidate *first = copies.count ? copies.items[0] : NULL;
    Version exact =
        first && version.count ? copy_version(stage->context, &first->copy, false) : NO_VERSION;
    return exact.parts[0] == majors.first && exact.count ? exact : version;
}

Rehearsal rehearse(Target *target, const Scan *scan)
{
    Stage stage = {.target = target, .arena = target->arena, .context = &target->context};
    Version runtime = environment_runtime(&stage);
    size_t done = 0;
    FOR_EACH (const Binary, binary, &scan->binaries) {
        /* NVIDIA's add-ons come in sets, with members that nothing here uses. */
        const Library *library = catalog_parse(binary->path).library;
        bool is_add_on = library && !(library->traits & TRAIT_TOOLKIT);
        bool is_entry = target->file || (scan_is_entry(scan, binary) && !is_add_on);
        if (binary->uses_cuda && is_entry && !is_unused_variant(&stage, binary, runtime))
            load_entry(&stage, binary->path);
        show_progress("Following dependencies", ++done);
    }
    show_progress(NULL, 0);
    Load start = load_new(&stage);
    load_preloads(&stage, &start, &target->program);
    return (Rehearsal){stage.needs, start.loaded.copies, stage.others,
                       target->file ? stage.files : scan->binaries.count};
}

static const Requester *reached_from(Stage *stage, const char *entry, const Requester *sought)
{
    List reached = same_path(entry, sought->path) ? (List){0} : load_entry(stage, entry);
    FOR_EACH (const Requester, requester, &reached) {
        Requester *found =
            same_path(requester->path, sought->path) ? ARENA_NEW(stage->arena, Requester) : NULL;
        if (found) {
            *found = (Requester){sought->path, sought->object, requester->parent};
            return found;
        }
    }
    return NULL;
}

const Requester *rehearse_up_to(Target *target, const Requester *requester, const List *earlier)
{
    if (!requester->parent || object_entry(&requester->object, DT_RUNPATH))
        return requester;
    Stage stage = {.target = target, .arena = target->arena, .context = &target->context};
    List entries = {0};
    list_add(stage.arena, &entries, target->file ? target->file : target->program.path);
    FOR_EACH (const LoadedCopy, loaded, earlier)
        list_add(stage.arena, &entries, loaded->copy.path);
    const char *prefix = target->context.environment.prefix;
    if (site_around(stage.arena, requester->path) ||
        (prefix && path_within(requester->path, prefix))) {
        Scan scan = scan_environment(target);
        FOR_EACH (const Binary, binary, &scan.binaries)
            list_add(stage.arena, &entries,
                     binary->uses_cuda && scan_is_entry(&scan, binary) ? binary->path : NULL);
    }
    const Requester *found = NULL;
    FOR_EACH (const char, entry, &entries)
        found = found ? found : reached_from(&stage, entry, requester);
    return found ? found : requester;
}

bool rehearsal_defines(const Rehearsal *rehearsal, const char *symbol)
{
    FOR_EACH (const Object, object, &rehearsal->objects) {
        Symbols symbols;
        symbols_read(&symbols, object);
        if (symbols_find(&symbols, symbol))
            return true;
    }
    return false;
}
