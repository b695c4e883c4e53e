#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/list.h"
#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "fake_disk.h"
#include "host/process.h"
#include "host/via.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/config/parse.h"
#include "policy/config/policy.h"
#include "policy/decide.h"

typedef struct {
    Inspector inspector;
    FakeDisk *disk;
    FakeRequest request;
    List further;
} FakeInspector;

static void *allocate(FakeDisk *disk, size_t size)
{
    void *piece = arena_alloc(&disk->arena, size);
    if (!piece)
        abort();
    return piece;
}

FakeFile *fake_add(FakeDisk *disk, FakeFile file)
{
    FakeFile *kept = allocate(disk, sizeof file);
    *kept = file;
    list_add(&disk->arena, &disk->files, kept);
    return kept;
}

void fake_policy(FakeDisk *disk, const char *text)
{
    Text content = {.arena = &disk->arena};
    text_add(&content, text);
    Likeness likeness;
    disk->policy = policy_parse(&disk->arena, &(Process){0}, "/policy.yaml", &content, &likeness);
}

FakeFile *fake_file(const Copy *copy)
{
    return copy ? (FakeFile *)copy->file : NULL;
}

Version fake_version(const FakeFile *file)
{
    const char *text = file->version;
    return version_read(&text);
}

static const char *defect(Inspector *inspector, const Copy *copy)
{
    (void)inspector;
    return fake_file(copy)->defect;
}

static Version version(Inspector *inspector, const Copy *copy, bool exact)
{
    (void)inspector;
    const FakeFile *file = fake_file(copy);
    return file->hides_version ? NO_VERSION : version_cut(fake_version(file), exact ? 4 : 2);
}

static int major(Inspector *inspector, const Copy *copy)
{
    (void)inspector;
    int given = fake_file(copy)->major;
    return given ? given : soname_major(copy->library, copy->abi);
}

static const char *lacks(Inspector *inspector, const Copy *copy)
{
    int needed = ((FakeInspector *)inspector)->request.minor;
    return fake_version(fake_file(copy)).parts[1] < needed ? "newSymbol" : NULL;
}

static const char *bad_dependency(Inspector *inspector, const Copy *copy)
{
    (void)inspector;
    return fake_file(copy)->bad_dependency;
}

static bool covers(Inspector *inspector, const Copy *a, const Copy *b)
{
    (void)inspector;
    return fake_version(fake_file(a)).parts[1] >= fake_version(fake_file(b)).parts[1];
}

static bool side_by_side(FakeDisk *disk, const FakeFile *a, const FakeFile *b)
{
    return equal(path_parent(&disk->arena, a->path), path_parent(&disk->arena, b->path));
}

static unsigned relatives(Inspector *inspector, const Copy *copy)
{
    FakeDisk *disk = ((FakeInspector *)inspector)->disk;
    unsigned found = 0;
    FOR_EACH (const FakeFile, file, &disk->files) {
        const Library *library = catalog_parse(file->path).library;
        if (same_family(library, copy->library) && side_by_side(disk, file, fake_file(copy)))
            found |= 1U << (library - catalog_at(0)) % 32;
    }
    return found;
}

static bool lies_in(Inspector *inspector, const Copy *copy, const Place *place)
{
    (void)inspector;
    return path_within(copy->path, place->directory) != NULL;
}

static Loss driver_flaw(Inspector *inspector, const Copy *copy)
{
    (void)inspector;
    return fake_file(copy)->driver_flaw;
}

static int likely_major(Inspector *inspector)
{
    FOR_EACH (const FakeFile, file, &((FakeInspector *)inspector)->disk->files)
        if (file->loaded && after_prefix(path_base(file->path), "libcudart"))
            return catalog_parse(file->path).abi.parts[0];
    return 0;
}

static int declared_major(Inspector *inspector)
{
    return ((FakeInspector *)inspector)->disk->declared_major;
}

static List further_copies(Inspector *inspector)
{
    return ((FakeInspector *)inspector)->further;
}

/* Every file with a soname for its name has the link-time name too. */
static bool answers_to(const FakeFile *file, const char *name)
{
    const char *rest = after_prefix(path_base(file->path), name);
    return rest && (!*rest || (ends_with(name, ".so") && *rest == '.'));
}

FakeFile *fake_search(const FakeDisk *disk, const FakeRequest *request)
{
    FakeFile *first = NULL;
    FOR_EACH (FakeFile, file, &disk->files) {
        if (equal(file->path, request->name) ||
            (file == request->run_path && answers_to(file, request->name)))
            return file;
        if (file->search_rank && answers_to(file, request->name) &&
            (!first || file->search_rank < first->search_rank))
            first = file;
    }
    return first;
}

static Copy *copy_of(FakeDisk *disk, FakeFile *file)
{
    LibraryName name = catalog_parse(file->path);
    Copy *copy = allocate(disk, sizeof *copy);
    *copy = (Copy){
        .path = file->path,
        .library = name.library,
        .abi = name.abi,
        .origin = file->origin,
        .via = file->in_toolkit ? VIA_TOOLKIT : VIA_LIBRARY_PATH,
        .file = (struct CopyFile *)file,
        .search_rank = name.kind == NAME_SONAME ? file->search_rank : 0,
        .loaded = file->loaded,
        .picked = file->picked,
    };
    return copy;
}

static FakeFile *family_leader(FakeDisk *disk, LibraryName name, Situation *situation)
{
    FakeFile *leader = NULL;
    FOR_EACH (FakeFile, file, &disk->files) {
        LibraryName member = catalog_parse(file->path);
        if (!file->loaded || member.library == name.library ||
            !same_family(member.library, name.library) ||
            !sonames_go_together(member.library, member.abi, name.library, name.abi))
            continue;
        if (member.library->traits & name.library->traits & TRAIT_PART) {
            situation->loaded_part = copy_of(disk, file);
            return file;
        }
        leader = leader ? leader : file;
    }
    return leader;
}

Verdict fake_decide(FakeDisk *disk, FakeRequest request)
{
    FakeInspector fake = {
        {defect, version, major, lacks, bad_dependency, covers, relatives, lies_in, driver_flaw,
         likely_major, declared_major, further_copies},
        disk,
        request,
    };
    LibraryName name = catalog_parse(request.name);
    Situation situation = {
        .request = {request.name, name, strchr(request.name, '/') != NULL, request.needed,
                    .requester_major = request.major},
        .rules = policy_rules(&disk->policy, name.library),
        .policy_error = disk->policy.error,
        .inspector = &fake.inspector,
    };
    const FakeFile *original = fake_search(disk, &request);
    const FakeFile *leader = family_leader(disk, name, &situation);
    int laid_out = 0;
    FOR_EACH (FakeFile, file, &disk->files) {
        LibraryName its = catalog_parse(file->path);
        bool found =
            its.kind == NAME_SONAME && (!name.abi.count || version_equal(its.abi, name.abi));
        if (its.library != name.library || (!found && !file->loaded && file != original))
            continue;
        Copy *copy = copy_of(disk, file);
        copy->loaders_choice = file == original;
        copy->named = file == original && request_names_a_copy(&situation.request);
        copy->on_run_path = file == request.run_path;
        copy->beside_family = leader && side_by_side(disk, leader, file);
        copy->layout_rank = found && file->origin == ORIGIN_ENV ? ++laid_out : 0;
        if (file->origin != ORIGIN_SYSTEM || file->loaded || file == original ||
            copy->beside_family)
            list_add(&disk->arena, &situation.copies, copy);
        else if (file->search_rank || file->in_toolkit)
            list_add(&disk->arena, &fake.further, copy);
    }
    return decide(&disk->arena, &situation);
}
