/* A cookie starts as the address of the link_map. Ours are told apart by this bit. */
#include "audit/records.h"

#include <string.h>

#include "audit/support/module.h"
#include "base/faults.h"
#include "base/map.h"
#include "base/path.h"
#include "host/links.h"
#include "host/process.h"

#define OURS ((uintptr_t)1)

static Record program;
static Record *just_closed; /* pushed to without the loader's lock */
static Record *closed;
static Record *spare;
static unsigned last_serial;
static Record next; /* how the next object to be opened was asked for */

void object_of_map(Object *object, const struct link_map *map)
{
    object_of_loaded(object, map->l_addr, map->l_ld);
}

const struct link_map *first_in_namespace(const struct link_map *map)
{
    while (map->l_prev)
        map = map->l_prev;
    return map;
}

bool is_still_mapped(const struct link_map *map, const Elf64_Dyn *dynamic,
                     const struct link_map *live)
{
    const struct link_map *at = live;
    while (at && at != map)
        at = at->l_prev;
    for (at = at ? at : live; at && at != map;)
        at = at->l_next;
    return at && at->l_ld == dynamic;
}

static Record *record_in(const uintptr_t *cookie)
{
    return *cookie & OURS ? (Record *)(*cookie & ~OURS) : NULL;
}

void record_request(const uintptr_t *requester, const char *name)
{
    next = (Record){.asker = record_in(requester), .asked_name = hash_string(path_base(name))};
    next.asker_serial = next.asker ? next.asker->serial : 0;
}

static void push(Record **list, Record *record)
{
    record->next = *list;
    *list = record;
}

/* A newcomer may have the very addresses of one that has gone. */
static void spare_those_gone(const struct link_map *newcomer, Lmid_t space)
{
    Record *lists[] = {closed, __atomic_exchange_n(&just_closed, NULL, __ATOMIC_ACQUIRE)};
    closed = NULL;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (Record *record; (record = lists[i]);) {
            lists[i] = record->next;
            bool gone = record->space == space &&
                        (record->map == newcomer ||
                         !is_still_mapped(record->map, record->dynamic, newcomer));
            record->serial = gone ? 0 : record->serial;
            push(gone ? &spare : &closed, record);
        }
    }
}

static Record *new_record(const struct link_map *map, Lmid_t space)
{
    if (!program.map)
        return &program;
    if (!spare)
        spare_those_gone(map, space);
    Record *record = spare;
    if (!record)
        return ARENA_NEW(&module.memory, Record);
    spare = record->next;
    return record;
}

void record_open(const struct link_map *map, Lmid_t space, uintptr_t *cookie)
{
    Record opened = next;
    next = (Record){0};
    Record *record = new_record(map, space);
    if (!record)
        return;
    opened.map = map;
    opened.dynamic = map->l_ld;
    opened.space = space;
    opened.serial = ++last_serial;
    if (record != &program && *map->l_name != '/' && path_base(map->l_name) != map->l_name) {
        /* Its $ORIGIN is fixed now, wherever the program goes later. */
        Arena scratch = {0};
        const char *path = path_absolute(&scratch, map->l_name);
        opened.path = fault_noted() ? NULL : module_keep(path);
        arena_release(&scratch);
    }
    *record = opened;
    __atomic_store_n(cookie, (uintptr_t)record | OURS, __ATOMIC_RELEASE);
}

const struct link_map *map_of(const uintptr_t *cookie)
{
    return record_in(cookie) ? record_in(cookie)->map : (const void *)*cookie;
}

Record record_of(const uintptr_t *cookie)
{
    if (record_in(cookie))
        return *record_in(cookie);
    const struct link_map *map = map_of(cookie);
    return (Record){map, map->l_ld,
                    first_in_namespace(map) == program.map ? LM_ID_BASE : LM_ID_NEWLM};
}

void record_close(const uintptr_t *cookie)
{
    /* An object that was closed at exit is closed again if a destructor unloads it. */
    Record *record = record_in(cookie);
    if (!record || record == &program ||
        __atomic_exchange_n(&record->closed, true, __ATOMIC_RELAXED))
        return;
    record->next = __atomic_load_n(&just_closed, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&just_closed, &record->next, record, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
}

void records_recover(void)
{
    closed = spare = NULL;
    next = (Record){0};
}

const struct link_map *program_map(void)
{
    return program.map;
}

static bool may_use_origin(const struct link_map *map)
{
    Object object;
    object_of_map(&object, map);
    const char *path = process_variable(&module.process, "LD_LIBRARY_PATH");
    return object_entry(&object, DT_RPATH) || object_entry(&object, DT_RUNPATH) ||
           (path && strchr(path, '$'));
}

const char *path_of_map(Arena *arena, const struct link_map *map)
{
    if (map != program.map)
        return map->l_name;
    if (program.path)
        return program.path;
    /* The first look into /proc is slow, and only $ORIGIN has to be exactly the loader's. */
    const char *real = !module.process.loader_is_run && may_use_origin(map)
                           ? path_link(arena, "/proc/self/exe")
                           : NULL;
    if (!real) {
        real = process_executable(&module.process, arena);
        real = module.process.loader_is_run ? real : path_plain(arena, path_follow(arena, real));
    }
    program.path = fault_noted() ? NULL : module_keep(real);
    return real;
}

/* The loader passes DT_RPATH down through DT_NEEDED entries, but not through a dlopen. */
static const Record *parent_of(const Record *record)
{
    const Record *asker = record->asker;
    if (asker && asker->serial == record->asker_serial &&
        (!asker->closed || is_still_mapped(asker->map, asker->dynamic, record->map))) {
        Object object;
        object_of_map(&object, asker->map);
        size_t cursor = 0;
        for (const char *entry; (entry = object_next_needed(&object, &cursor));)
            if (hash_string(path_base(entry)) == record->asked_name)
                return asker;
    }
    return record->map == program.map ? NULL : &program;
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
