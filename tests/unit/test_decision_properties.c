/* Random installs, policies and load orders, from fixed seeds. */
#include "base/arena.h"
#include "base/list.h"
#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "fake_disk.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/decide/candidate.h"
#include "policy/decide/copy.h"
#include "policy/decide/verdict.h"
#include "unit.h"

enum {
    SEEDS = 4000,
    REQUESTS = 8,
};

static const char *const stems[] = {"cudart",   "cudart",      "nvrtc",    "cublas",
                                    "cublasLt", "cudnn_graph", "cudnn_ops"};

typedef struct {
    FakeDisk disk;
    uint64_t random;
    FakeRequest requests[REQUESTS];
} World;

static int below(World *world, size_t bound)
{
    world->random = world->random * UINT64_C(6364136223846793005) + 1442695040888963407U;
    return (int)((world->random >> 33) % bound);
}

static void add_install(World *world, const char *directory, Origin origin, int rank, bool renamed)
{
    Arena *arena = &world->disk.arena;
    int major = 12 + (below(world, 4) == 0);
    int minor = below(world, 6);
    bool hides_version = below(world, 5) == 0;
    for (size_t i = 1; i < COUNT_OF(stems); i++) {
        int number = after_prefix(stems[i], "cudnn") ? 9 : major;
        if (below(world, 4) == 0)
            continue;
        fake_add(&world->disk, (FakeFile){
                                   .path = format(arena, "%s/lib%s%s.so.%d", directory, stems[i],
                                                  renamed ? "-0a1b2c3d" : "", number),
                                   .version = format(arena, "%d.%d.0", number, minor),
                                   .origin = origin,
                                   .major = major,
                                   .hides_version = hides_version,
                                   .search_rank = rank,
                                   .in_toolkit = equal(directory, "/toolkit"),
                               });
    }
}

static FakeRequest random_request(World *world)
{
    const List *files = &world->disk.files;
    if (!files->count)
        return (FakeRequest){.name = "libcudart.so.12"};
    const FakeFile *file = files->items[below(world, files->count)];
    LibraryName name = catalog_parse(file->path);
    FakeRequest request = {.name = path_base(file->path)};
    int how = below(world, 6);
    if (how == 0)
        request.name = file->path;
    else if (how == 1)
        request.name = library_soname(&world->disk.arena, name.library, NO_VERSION);
    request.run_path = how == 2 || name.kind == NAME_RENAMED ? file : NULL;
    request.needed = how >= 2 && how <= 4;
    if (request.needed) {
        request.minor = below(world, (size_t)fake_version(file).parts[1] + 1);
        request.major = soname_major(name.library, name.abi);
    }
    return request;
}

static void make_world(World *world, int seed)
{
    *world = (World){.random = (uint64_t)seed};
    static const struct {
        const char *directory;
        Origin origin;
        int rank;
    } installs[] = {
        {"/env", ORIGIN_ENV, 0},        {"/user", ORIGIN_ENV, 0},
        {"/bundle", ORIGIN_ENV, 0},     {"/first", ORIGIN_SYSTEM, 1},
        {"/second", ORIGIN_SYSTEM, 2},  {"/toolkit", ORIGIN_SYSTEM, 0},
        {"/private", ORIGIN_SYSTEM, 0},
    };
    for (size_t i = 0; i < COUNT_OF(installs); i++)
        if (below(world, 3))
            add_install(world, installs[i].directory, installs[i].origin, installs[i].rank,
                        equal(installs[i].directory, "/bundle"));
    world->disk.declared_major = below(world, 4) == 0 ? 12 : 0;
    for (size_t i = 0; i < REQUESTS; i++)
        world->requests[i] = random_request(world);
}

static FakeFile *holder_of(const List *loaded, const char *name)
{
    FOR_EACH (FakeFile, file, loaded)
        if (equal(path_base(file->path), name))
            return file;
    return NULL;
}

/* As the loader does: a loaded soname is not searched for, and a missing symbol undoes the load. */
static bool load(World *world, List *loaded, FakeFile *file, const FakeRequest *request)
{
    if (!file || fake_version(file).parts[1] < request->minor)
        return false;
    if (!list_has(loaded, file))
        list_add(&world->disk.arena, loaded, file);
    return true;
}

static bool load_audited(World *world, List *loaded, const FakeRequest *request, Verdict *verdict)
{
    FakeFile *file = holder_of(loaded, request->name);
    *verdict = file ? (Verdict){0} : fake_decide(&world->disk, *request);
    file = file ? file : fake_file(verdict->chosen);
    if (!load(world, loaded, file, request))
        return false;
    file->loaded = true;
    file->picked |= verdict->chosen && is_picked(verdict->chosen);
    return true;
}

typedef struct {
    bool forbids_system, forbids_env, forbids_first;
    int major, minor;
} Limits;

static Limits random_policy(World *world)
{
    static const char *const preferences[] = {"auto", "env", "system", "newest", "[/user, system]"};
    Limits limits = {below(world, 4) == 0, below(world, 6) == 0, below(world, 4) == 0,
                     below(world, 3) ? 0 : 12 + below(world, 2),
                     below(world, 3) ? 0 : below(world, 6)};
    Text text = {.arena = &world->disk.arena};
    text_format(&text, "prefer: %s\nduplicates: %s\nforbid: [%s%s%s]\nrequire:\n",
                preferences[below(world, COUNT_OF(preferences))],
                below(world, 3) ? "warn" : "refuse", limits.forbids_system ? "system, " : "",
                limits.forbids_env ? "env, " : "", limits.forbids_first ? "/first" : "");
    if (limits.major)
        text_format(&text, "  major: %d\n", limits.major);
    if (limits.minor)
        text_format(&text, "  at_least: 12.%d\n", limits.minor);
    fake_policy(&world->disk, text_string(&text));
    assert_null(world->disk.policy.error);
    return limits;
}

static bool is_allowed(const FakeFile *file, Limits limits)
{
    Version minimum = {{12, limits.minor}, 2};
    bool too_old = limits.minor && catalog_parse(file->path).library->traits & TRAIT_CUDA_VERSION &&
                   (file->hides_version || version_compare(fake_version(file), minimum) < 0);
    return !too_old &&
           !(file->origin == ORIGIN_SYSTEM ? limits.forbids_system : limits.forbids_env) &&
           !(limits.forbids_first && path_within(file->path, "/first")) &&
           (!limits.major || file->major == limits.major);
}

TEST(no_forbidden_copy_loads_and_no_other_major_answers)
{
    size_t answers = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        World world;
        make_world(&world, seed);
        Limits limits = random_policy(&world);
        List loaded = {0};
        for (const FakeRequest *request = world.requests; request < world.requests + REQUESTS;
             request++) {
            Verdict verdict;
            load_audited(&world, &loaded, request, &verdict);
            if (!verdict.chosen)
                continue;
            answers++;
            LibraryName asked = catalog_parse(request->name);
            if (!is_allowed(fake_file(verdict.chosen), limits) ||
                verdict.chosen->copy.library != asked.library ||
                (asked.abi.count && !version_equal(asked.abi, verdict.chosen->copy.abi)))
                fail_msg("seed %d: %s is answered with %s", seed, request->name,
                         verdict.chosen->copy.path);
        }
        arena_release(&world.disk.arena);
    }
    assert_true(answers > SEEDS);
}

/* Two of the limits in docs/choosing.md. In both, a later requester needs more than the copy that
 * an earlier one was rightly given: it finds a newer copy by its own run path, after another name
 * has taken the soname; or it had the system's build for another CUDA major. */
static bool is_unforeseeable(const List *taken_early, const List *loaded, const FakeFile *bare,
                             const FakeRequest *request)
{
    const FakeFile *holder = holder_of(loaded, request->name);
    return holder &&
           ((list_has(taken_early, holder) && !bare->search_rank) || holder->major != bare->major);
}

TEST(built_in_policy_fails_no_load_that_worked)
{
    size_t compared = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        World world;
        make_world(&world, seed);
        List bare = {0};
        List audited = {0};
        List taken_early = {0};
        bool split_prevented = false;
        for (const FakeRequest *request = world.requests; request < world.requests + REQUESTS;
             request++) {
            FakeFile *file = holder_of(&bare, request->name);
            file = file ? file : fake_search(&world.disk, request);
            if (!load(&world, &bare, file, request))
                continue;
            Verdict verdict;
            bool worked = load_audited(&world, &audited, request, &verdict);
            compared++;
            if (verdict.chosen && !holder_of(&bare, path_base(verdict.chosen->copy.path)))
                list_add(&world.disk.arena, &taken_early, fake_file(verdict.chosen));
            split_prevented |= verdict.why == WHY_FAMILY;
            FOR_EACH (const Candidate, candidate, &verdict.candidates)
                split_prevented |= candidate->loss == LOSS_PARTIAL_FAMILY;
            if (worked)
                continue;
            bool by_family = verdict.why == WHY_OTHER_RELEASE ||
                             (split_prevented && catalog_parse(request->name).library->family[0]);
            if (!by_family && verdict.why != WHY_PROBE &&
                !is_unforeseeable(&taken_early, &audited, file, request))
                fail_msg("seed %d: %s worked without the module", seed, request->name);
            break;
        }
        arena_release(&world.disk.arena);
    }
    assert_true(compared > SEEDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_forbidden_copy_loads_and_no_other_major_answers),
        cmocka_unit_test(built_in_policy_fails_no_load_that_worked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
