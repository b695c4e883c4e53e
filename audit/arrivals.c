#include "audit/arrivals.h"

#include "audit/notices.h"
#include "audit/pin.h"
#include "audit/requests.h"
#include "audit/support/module.h"
#include "base/arena.h"
#include "base/list.h"
#include "host/links.h"
#include "host/object.h"
#include "host/search.h"
#include "host/symbols.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/config/policy.h"
#include "policy/decide.h"
#include "policy/resolver.h"

/* The first object of the load in progress; the others follow it in the loader's list. */
static const Record *first_new;

static bool is_defined_elsewhere(const struct link_map *map, const char *symbol)
{
    while (map->l_prev)
        map = map->l_prev;
    for (; map; map = map->l_next) {
        Object object;
        Symbols symbols;
        object_of_map(&object, map);
        symbols_read(&symbols, &object);
        if (symbols_find(&symbols, symbol))
            return true;
    }
    return false;
}

static void check_entry(Resolver *resolver, const struct link_map *map, const Requester *requester,
                        const char *entry, const Copy *copy)
{
    Arena *scratch = resolver->scratch;
    List imports = imports_from(scratch, &requester->object, entry);
    List missing = imports_missing(scratch, &imports, copy->image);
    FOR_EACH (const Import, import, &missing) {
        if (!is_defined_elsewhere(map, import->name)) {
            notice_missing_symbol(resolver, requester, entry, import->name, copy);
            return;
        }
    }
}

/* Symbol versions say for certain whose a symbol is, so it is checked at once: at start-up the
 * loader may exit before it calls us again. Without versions, a library that is still to come may
 * define it, and the check waits until all have. */
static void check_symbols(const struct link_map *map, Lmid_t space, const Copy *only, bool complete)
{
    Resolver *resolver = module_resolver();
    Requester requester = {0};
    object_of_map(&requester.object, map);
    size_t cursor = 0;
    for (const char *entry; (entry = object_next_needed(&requester.object, &cursor));) {
        const Library *library = catalog_parse(entry).library;
        if (!library || library->traits & TRAIT_DRIVER || (only && only->library != library))
            continue;
        List loaded = loaded_copies(resolver->scratch, space);
        const Copy *copy = copy_with_soname(resolver, &loaded, entry);
        if (!copy || (only && copy != only) || !object_entry(copy->image, DT_VERDEF) != complete)
            continue;
        requester.path = path_absolute(resolver->scratch, path_of_map(resolver->scratch, map));
        check_entry(resolver, map, &requester, entry, copy);
    }
}

/* By soname first: a link may have any name, and it is the soname that requests will match. */
static LibraryName name_of(const struct link_map *map)
{
    Object object;
    object_of_map(&object, map);
    const char *soname = object_entry_string(&object, DT_SONAME);
    LibraryName name = catalog_parse(soname ? soname : "");
    return name.library ? name : catalog_parse(map->l_name);
}

static void compare_with_loaded(Resolver *resolver, const Copy *copy, Lmid_t space)
{
    List loaded = loaded_copies(resolver->scratch, space);
    const Copy *twin = duplicated_by(&loaded, copy);
    if (twin) {
        notice_duplicate(resolver, twin, copy);
        return;
    }
    const Copy *stranger = split_from(resolver, &loaded, copy);
    if (stranger)
        notice_split(resolver, stranger, copy);
}

static void copy_arrives(Record *record, LibraryName name, const Copy *expected)
{
    Resolver *resolver = module_resolver();
    Rules rules = policy_rules(&resolver->policy, name.library);
    Copy copy;
    if (rules.mode == MODE_OFF ||
        !resolver_identify(resolver, record->map->l_name, name, expected, &copy))
        return;
    Loaded *loaded = record_copy(record, &copy);
    if (!loaded)
        return;
    notice_load(resolver, &loaded->copy, record->space);
    compare_with_loaded(resolver, &loaded->copy, record->space);
    /* What the program starts with is never unloaded anyway. */
    if (rules.pin && rules.mode == MODE_ENFORCE && module.started)
        pin_arrange(loaded);
    for (const struct link_map *map = first_new->map; map && map != record->map; map = map->l_next)
        check_symbols(map, record->space, &loaded->copy, false);
}

void arrival(Record *record)
{
    const Copy *expected = request_take_expected();
    if (!first_new)
        first_new = record;
    LibraryName name = name_of(record->map);
    if (arena_exhausted() || (!name.library && !any_copy_is_loaded()))
        return;
    if (name.library && record != program_record())
        copy_arrives(record, name, expected);
    check_symbols(record->map, record->space, NULL, false);
    module_rest();
}

void departure(Record *record)
{
    if (record == first_new)
        first_new = NULL;
    if (record->loaded)
        pin_cancel(record->loaded);
}

void arrivals_complete(void)
{
    if (first_new && any_copy_is_loaded() && !arena_exhausted()) {
        for (const struct link_map *map = first_new->map; map; map = map->l_next)
            check_symbols(map, first_new->space, NULL, true);
        module_rest();
    }
    first_new = NULL;
    module_next_epoch();
}
