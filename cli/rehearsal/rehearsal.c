#include "cli/rehearsal/rehearsal.h"

#include <string.h>

#include "base/map.h"
#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/common/output.h"
#include "host/environment.h"
#include "host/links.h"
#include "host/machine.h"
#include "host/object.h"
#include "host/process.h"
#include "host/search.h"
#include "host/symbols.h"
#include "policy/catalog/names.h"
#include "policy/config/policy.h"

typedef struct {
    Target *target;
    Arena *arena;
    Resolver *resolver;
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
    List loaded;
    List originals;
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
    Machine *machine = &stage->resolver->machine;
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

void add_as_loaded(Arena *arena, List *loaded, const Copy *copy, const Query *query)
{
    Copy *kept = copy && !copy_with_file(loaded, copy) ? ARENA_NEW(arena, Copy) : NULL;
    if (kept)
        *kept = copy->loaded ? *copy : copy_as_loaded(copy, query);
    list_add(arena, loaded, kept);
}

static const Copy *copy_of(const Load *load, const Requester *requester)
{
    FOR_EACH (const Copy, copy, &load->loaded)
        if (equal(copy->path, requester->path))
            return copy;
    return NULL;
}

typedef enum {
    AS_NEEDED,
    AS_PRELOAD,
    AS_DLOPEN,
} Asking;

static void load_library(Stage *stage, Load *load, const Requester *requester, const char *name,
                         Asking how)
{
    Resolver *resolver = stage->resolver;
    Need *need = ARENA_NEW(stage->arena, Need);
    if (!need)
        return;
    need->query = (Query){name,
                          requester,
                          copy_of(load, requester),
                          load->loaded,
                          .needed = how == AS_NEEDED,
                          .preload = how == AS_PRELOAD};
    need->library = catalog_parse(name).library;
    /* Once its soname is loaded, a request never reaches the module. */
    need->original = copy_with_soname(resolver, &load->originals, name);
    need->answer = copy_with_soname(resolver, &load->loaded, name);
    if (!need->answer) {
        need->verdict = resolve(resolver, &need->query);
        need->answer =
            verdict_in_effect(&need->verdict, policy_rules(&resolver->policy, need->library).mode);
        need->original = need->original ? need->original : verdict_original(&need->verdict);
        if (need->answer && !need->answer->loaded)
            enqueue(stage, load, need->answer->path, requester);
    }
    if (need->original)
        need->original_stranger = split_from(resolver, &load->originals, need->original);
    if (need->answer)
        need->answer_stranger = split_from(resolver, &load->loaded, need->answer);
    add_as_loaded(stage->arena, &load->originals, need->original, &need->query);
    add_as_loaded(stage->arena, &load->loaded, need->answer, &need->query);
    list_add(stage->arena, &load->needs, need);
}

static void follow(Stage *stage, Load *load)
{
    for (size_t i = 0; i < load->queue.count; i++) {
        const Requester *requester = load->queue.items[i];
        List steps = {0};
        size_t cursor = 0;
        for (const char *name; (name = object_next_needed(&requester->object, &cursor));) {
            if (catalog_parse(name).library)
                load_library(stage, load, requester, name, AS_NEEDED);
            else if (map_add_new(stage->arena, &load->names, name))
                load_other(stage, load, requester, &steps, name);
        }
        /* cuDNN's front library opens its parts itself, and aborts without the first. */
        const Copy *copy = copy_of(load, requester);
        if (copy && equal(copy->library->stem, "cudnn") && copy->abi.parts[0] >= 8) {
            const Library *part =
                catalog_find(copy->abi.parts[0] == 8 ? "cudnn_ops_infer" : "cudnn_graph");
            load_library(stage, load, requester, library_soname(stage->arena, part, copy->abi),
                         AS_DLOPEN);
        }
    }
}

static void note_needs(Stage *stage, const Load *load)
{
    Arena *arena = stage->arena;
    bool works_bare = !load->starts_in_catalog;
    FOR_EACH (const Need, need, &load->needs)
        works_bare &= need->original || need->library->traits & TRAIT_DRIVER;
    FOR_EACH (Need, need, &load->needs) {
        need->comes_later = load->incomplete;
        need->works_bare = works_bare;
        const char *key =
            format(arena, "%s\n%s\n%s\n%s\n%d%d", path_tidy(arena, need->query.requester->path),
                   need->query.name, need->original ? path_tidy(arena, need->original->path) : "",
                   need->answer ? path_tidy(arena, need->answer->path) : "", need->comes_later,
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
            load_library(stage, load, program, name, AS_PRELOAD);
}

static void load_entry(Stage *stage, const char *path)
{
    Target *target = stage->target;
    const Object *object = object_at_path(stage, path);
    if (!object)
        return;
    /* A program's $ORIGIN is where it really is. */
    bool is_program = object_is_program(object, path);
    Requester *program = ARENA_NEW(stage->arena, Requester);
    if (!program)
        return;
    *program = is_program ? (Requester){path_real(stage->arena, path), *object} : target->program;

    Load load = {0};
    load_preloads(stage, &load, program);
    Copy self;
    LibraryName name = catalog_parse(path);
    load.starts_in_catalog = name.library != NULL;
    if (name.library && resolver_identify(stage->resolver, path, name, NULL, &self)) {
        add_as_loaded(stage->arena, &load.loaded, &self, &(Query){.requester = program});
        add_as_loaded(stage->arena, &load.originals, &self, &(Query){.requester = program});
    }
    if (is_program)
        list_add(stage->arena, &load.queue, program);
    else
        enqueue(stage, &load, path, program);
    follow(stage, &load);
    note_needs(stage, &load);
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
    Majors majors = environment_majors(stage->resolver);
    Version version = {{majors.first}, majors.count == 1};
    List copies =
        resolver_inventory(stage->resolver, catalog_find("cudart"), &stage->target->program);
    const Copy *first = copies.count ? copies.items[0] : NULL;
    Version exact =
        first && version.count ? copy_version(stage->resolver, first, false) : NO_VERSION;
    return exact.parts[0] == majors.first && exact.count ? exact : version;
}

Rehearsal rehearse(Target *target, const Scan *scan)
{
    Stage stage = {.target = target, .arena = target->arena, .resolver = &target->resolver};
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
    Load start = {0};
    load_preloads(&stage, &start, &target->program);
    return (Rehearsal){stage.needs, start.loaded, stage.others,
                       target->file ? stage.files : scan->binaries.count};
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
