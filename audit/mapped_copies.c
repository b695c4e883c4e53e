/* All but `loaded` outlives the context, and is enough to make that again. */
#include "audit/mapped_copies.h"

#include "audit/records.h"
#include "audit/support/module.h"
#include "base/arena.h"
#include "base/faults.h"
#include "host/files.h"
#include "host/object.h"
#include "policy/config/policy.h"
#include "policy/copies/context.h"
#include "policy/copies/copy_facts.h"
#include "policy/copies/file_cache.h"
#include "policy/copies/loaded.h"
#include "policy/copies/origin.h"

typedef struct {
    const struct link_map *map;
    Object image;
    LoadedCopy facts;
    FileStatus status;
    const LoadedCopy *loaded;
} Mapped;

typedef struct {
    List mapped;
    Loaded loaded;
    bool may_lack_some;
} Namespace;

static Namespace namespaces[17]; /* as many as glibc has, and one for an object of unknown space */
static List spare;
static bool any_mapped;
static bool any_closed;

static Namespace *namespace_of(Lmid_t space)
{
    size_t unknown = COUNT_OF(namespaces) - 1;
    return &namespaces[(size_t)space < unknown ? (size_t)space : unknown];
}

LibraryName name_of_map(const struct link_map *map)
{
    Object object;
    object_of_map(&object, map);
    const char *soname = object_entry_string(&object, DT_SONAME);
    LibraryName name = catalog_parse(soname ? soname : "");
    return name.library ? name : catalog_parse(map->l_name);
}

static Mapped *find(const Namespace *namespace, const struct link_map *map)
{
    FOR_EACH (Mapped, mapped, &namespace->mapped)
        if (mapped->map == map)
            return mapped;
    return NULL;
}

static void forget(Namespace *namespace, Mapped *mapped)
{
    if (mapped->loaded) {
        if (mapped->loaded->copy.file->image == &mapped->image)
            mapped->loaded->copy.file->image = NULL;
        loaded_remove(&namespace->loaded, mapped->loaded);
    }
    list_remove(&namespace->mapped, mapped);
    list_add(&module.memory, &spare, mapped);
}

static void forget_those_gone(Namespace *namespace, const struct link_map *live)
{
    for (size_t i = namespace->mapped.count; i-- > 0;) {
        Mapped *mapped = namespace->mapped.items[i];
        if (!is_still_mapped(mapped->map, mapped->image.dynamic, live))
            forget(namespace, mapped);
    }
}

void mapped_copies_note_arrival(const struct link_map *map, Lmid_t space)
{
    /* The newcomer may have the very addresses of one that has gone. */
    Mapped *old = find(namespace_of(space), map);
    if (old)
        forget(namespace_of(space), old);
}

static const LoadedCopy *enter(Namespace *namespace, Mapped *mapped)
{
    Context *context = module_context();
    LoadedCopy copy = mapped->facts;
    copy.copy.file = file_cache_remember(&context->files, copy.copy.path, &mapped->status);
    namespace->loaded.arena = context->machine.memory;
    mapped->loaded = copy.copy.file ? loaded_add(&namespace->loaded, copy) : NULL;
    /* Only of the first namespace can it always be told what has gone. */
    if (mapped->loaded && namespace == namespace_of(LM_ID_BASE))
        mapped->loaded->copy.file->image = &mapped->image;
    return mapped->loaded;
}

/* Whether the file has the dynamic section that is in memory, where addresses may be relocated. */
static bool is_file_of(const Object *image, const char *path)
{
    Object file;
    if (object_open(&file, path))
        return false;
    bool same = file.dynamic && file.dynamic_count == image->dynamic_count;
    for (size_t i = 0; same && i < file.dynamic_count; i++) {
        uint64_t in_memory = image->dynamic[i].d_un.d_val;
        uint64_t on_disk = file.dynamic[i].d_un.d_val;
        same = in_memory == on_disk || in_memory == image->base + on_disk;
    }
    object_close(&file);
    return same;
}

static const LoadedCopy *add(Namespace *namespace, const struct link_map *map, LibraryName name,
                             const LoadedCopy *expected)
{
    Context *context = module_context();
    LoadedCopy facts = {.asked_by = expected->asked_by};
    if (policy_rules(&context->policy, name.library).mode == MODE_OFF ||
        !copy_identify(context, map->l_name, name, &expected->copy, &facts.copy))
        return NULL;
    facts.picked = expected->picked && same_copy(&expected->copy, &facts.copy);
    facts.copy.path = module_keep(facts.copy.path);
    Mapped *mapped = fault_noted() ? NULL
                     : spare.count ? spare.items[--spare.count]
                                   : ARENA_NEW(&module.memory, Mapped);
    if (!mapped)
        return NULL;
    *mapped = (Mapped){.map = map, .facts = facts, .status = *copy_status(&facts.copy)};
    object_of_map(&mapped->image, map);
    /* What was loaded before the module attached may have been replaced on disk since. */
    if (module.replaying && !is_file_of(&mapped->image, facts.copy.path))
        mapped->status.inode = ~mapped->status.inode;
    list_add(&module.memory, &namespace->mapped, mapped);
    any_mapped = true;
    return fault_noted() ? NULL : enter(namespace, mapped);
}

static void catch_up(Namespace *namespace, const struct link_map *live,
                     const struct link_map *newcomer)
{
    namespace->may_lack_some = false;
    for (const struct link_map *map = first_in_namespace(live); map; map = map->l_next) {
        Mapped *mapped = find(namespace, map);
        LibraryName name = name_of_map(map);
        if (mapped && !mapped->loaded)
            enter(namespace, mapped);
        else if (!mapped && name.library && map != program_map() && map != newcomer)
            add(namespace, map, name, &(LoadedCopy){0});
    }
}

static Namespace *up_to_date(const struct link_map *live, Lmid_t space,
                             const struct link_map *newcomer)
{
    Namespace *namespace = namespace_of(space);
    bool is_unknown = space == LM_ID_NEWLM;
    if (is_unknown || __atomic_load_n(&any_closed, __ATOMIC_RELAXED)) {
        forget_those_gone(namespace_of(LM_ID_BASE), program_map());
        if (space != LM_ID_BASE)
            forget_those_gone(namespace, live);
    }
    if (is_unknown || namespace->may_lack_some)
        catch_up(namespace, live, newcomer);
    return namespace;
}

const LoadedCopy *mapped_copies_add(const struct link_map *map, Lmid_t space, LibraryName name,
                                    const LoadedCopy *expected)
{
    return add(up_to_date(map, space, map), map, name, expected);
}

const List *mapped_copies(const struct link_map *live, Lmid_t space)
{
    return &up_to_date(live, space, NULL)->loaded.copies;
}

bool any_copy_was_mapped(void)
{
    return any_mapped;
}

void mapped_copies_note_closing(void)
{
    __atomic_store_n(&any_closed, true, __ATOMIC_RELAXED);
}

void mapped_copies_recover(bool all)
{
    spare = all ? (List){0} : spare;
    for (Namespace *namespace = namespaces; namespace < namespaces + COUNT_OF(namespaces);
         namespace ++) {
        *namespace =
            (Namespace){.mapped = all ? (List){0} : namespace->mapped, .may_lack_some = true};
        FOR_EACH (Mapped, mapped, &namespace->mapped)
            mapped->loaded = NULL;
    }
}
