#include "audit/records.h"

#include "audit/support/module.h"
#include "base/map.h"
#include "base/path.h"
#include "host/links.h"
#include "host/process.h"
#include "policy/copies/file_cache.h"
#include "policy/copies/loaded.h"

/* A cookie starts as the address of the link_map. Ours are told apart by this bit. */
#define OURS ((uintptr_t)1)

static Record *program;
static Record *spare_records; /* linked through `asker` */
static MappedCopy *spare_copies;
static Loaded namespaces[16]; /* as many as glibc has */
static size_t copy_count;
static unsigned last_serial;
static Record next; /* how the next object to be opened was asked for */

static Loaded *namespace_of(Lmid_t space)
{
    Loaded *loaded = &namespaces[(size_t)space % COUNT_OF(namespaces)];
    loaded->arena = &module.memory;
    return loaded;
}

void object_of_map(Object *object, const struct link_map *map)
{
    object_of_loaded(object, map->l_addr, map->l_ld);
}

void record_request(Record *requester, const char *name)
{
    next = (Record){.asker = requester, .asked_name = hash_string(path_base(name))};
    next.asker_serial = requester ? requester->serial : 0;
}

Record *record_open(struct link_map *map, Lmid_t space, uintptr_t *cookie)
{
    /* Auditors listed after this one are loaded in our sight, before the program. */
    if (!program && space != LM_ID_BASE)
        return NULL;
    Record *record = spare_records;
    if (record)
        spare_records = record->asker;
    else if (!(record = ARENA_NEW(&module.memory, Record)))
        return NULL;
    *record = next;
    next = (Record){0};
    record->map = map;
    record->space = space;
    record->serial = ++last_serial;
    *cookie = (uintptr_t)record | OURS;

    if (!program) {
        program = record;
    } else if (*map->l_name != '/' && path_base(map->l_name) != map->l_name) {
        /* Its $ORIGIN is fixed now, wherever the program goes later. */
        Arena scratch = {0};
        record->path = module_keep(path_absolute(&scratch, map->l_name));
        arena_release(&scratch);
    }
    return record;
}

Record *record_of(const uintptr_t *cookie)
{
    return *cookie & OURS ? (Record *)(*cookie & ~OURS) : NULL;
}

static void forget_copy(Record *record)
{
    MappedCopy *mapped = record->mapped;
    CopyFile *file = mapped->loaded->copy.file;
    if (file->image == &mapped->image)
        file->image = NULL;
    loaded_remove(namespace_of(record->space), mapped->loaded);
    copy_count--;
    mapped->next_spare = spare_copies;
    spare_copies = mapped;
}

void record_close(uintptr_t *cookie)
{
    /* The program, and a pinned copy, are closed only at exit. From then on everything is closed
     * but stays mapped, and destructors may still load. */
    static bool exiting;
    Record *record = record_of(cookie);
    exiting |= record && (record == program || (record->mapped && record->mapped->pinned));
    if (!record || exiting)
        return;
    if (record->mapped)
        forget_copy(record);
    *cookie = (uintptr_t)record->map;
    *record = (Record){.asker = spare_records};
    spare_records = record;
}

const LoadedCopy *record_copy(Record *record, LoadedCopy copy)
{
    MappedCopy *mapped = spare_copies ? spare_copies : ARENA_NEW(&module.memory, MappedCopy);
    const LoadedCopy *loaded = mapped ? loaded_add(namespace_of(record->space), copy) : NULL;
    if (!loaded)
        return NULL;
    spare_copies = mapped->next_spare;
    *mapped = (MappedCopy){.loaded = loaded};
    object_of_map(&mapped->image, record->map);
    loaded->copy.file->image = &mapped->image;
    record->mapped = mapped;
    copy_count++;
    return loaded;
}

const List *loaded_copies(Lmid_t space)
{
    return &namespace_of(space)->copies;
}

bool any_copy_is_loaded(void)
{
    return copy_count != 0;
}

const Record *program_record(void)
{
    return program;
}

const char *path_of_map(Arena *arena, const struct link_map *map)
{
    if (!program || map != program->map)
        return map->l_name;
    if (!program->path) {
        const char *invoked = process_executable(&module.process, arena);
        const char *real =
            module.process.loader_is_run ? invoked : path_link(arena, "/proc/self/exe");
        program->path = module_keep(real ? real : path_real(arena, invoked));
    }
    return program->path;
}

/* The loader passes DT_RPATH down through DT_NEEDED entries, but not through a dlopen. */
static const Record *parent_of(const Record *record)
{
    const Record *asker = record->asker;
    if (asker && asker->serial == record->asker_serial) {
        Object object;
        object_of_map(&object, asker->map);
        size_t cursor = 0;
        for (const char *entry; (entry = object_next_needed(&object, &cursor));)
            if (hash_string(path_base(entry)) == record->asked_name)
                return asker;
    }
    return record == program ? NULL : program;
}

const Requester *requester_of(Arena *arena, const Record *record)
{
    const Requester *first = NULL;
    for (const Requester **link = &first; record; record = parent_of(record)) {
        Requester *requester = ARENA_NEW(arena, Requester);
        if (!requester)
            return NULL;
        requester->path = record->path ? record->path : path_of_map(arena, record->map);
        object_of_map(&requester->object, record->map);
        *link = requester;
        link = &requester->parent;
    }
    return first;
}
