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
#include "policy/copies/context.h"
#include "policy/copies/copy_facts.h"
#include "policy/copies/imports.h"
#include "policy/copies/loaded.h"
#include "policy/copies/origin.h"
#include "policy/decide/copy.h"
#include "policy/decide/rule_duplicates.h"
#include "policy/decide/rule_pin.h"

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

static void check_entry(Context *context, const struct link_map *map, const Requester *requester,
                        const char *entry, const LoadedCopy *loaded)
{
    Arena *scratch = context->scratch;
    List imports = imports_from(scratch, &requester->object, entry);
    List missing = imports_missing(scratch, &imports, copy_object(context, &loaded->copy));
    FOR_EACH (const Import, import, &missing) {
        if (!is_defined_elsewhere(map, import->name)) {
            notice_missing_symbol(context, requester, entry, import->name, loaded);
            return;
        }
    }
}

/* Symbol versions say for certain whose a symbol is, so it is checked at once: at start-up the
 * loader may exit before it calls us again. Without versions, a library that is still to come may
 * define it, and the check waits until all have. */
static void check_symbols(const struct link_map *map, Lmid_t space, const LoadedCopy *only,
                          bool complete)
{
    Context *context = module_context();
    Requester requester = {0};
    object_of_map(&requester.object, map);
    size_t cursor = 0;
    for (const char *entry; (entry = object_next_needed(&requester.object, &cursor));) {
        const Library *library = catalog_parse(entry).library;
        if (!library || library->traits & TRAIT_DRIVER || (only && only->copy.library != library))
            continue;
        const LoadedCopy *loaded = loaded_with_soname(context, loaded_copies(space), entry);
        if (!loaded || (only && loaded != only) ||
            !object_entry(copy_object(context, &loaded->copy), DT_VERDEF) != complete)
            continue;
        requester.path = path_absolute(context->scratch, path_of_map(context->scratch, map));
        check_entry(context, map, &requester, entry, loaded);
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

static void compare_with_loaded(Context *context, const LoadedCopy *new, Lmid_t space)
{
    const LoadedCopy *other = new->picked ? NULL : duplicated_by(loaded_copies(space), &new->copy);
    if (other)
        notice_duplicate(context, other, new);
    else if ((other = loaded_of_other_release(context, loaded_copies(space), &new->copy)))
        notice_split(context, other, new);
}

static void copy_arrives(Record *record, LibraryName name, const LoadedCopy *expected)
{
    Context *context = module_context();
    Rules rules = policy_rules(&context->policy, name.library);
    LoadedCopy copy = {.asked_by = expected->asked_by};
    if (rules.mode == MODE_OFF ||
        !copy_identify(context, record->map->l_name, name, &expected->copy, &copy.copy))
        return;
    copy.picked = expected->picked && same_copy(&expected->copy, &copy.copy);
    const LoadedCopy *loaded = record_copy(record, copy);
    if (!loaded)
        return;
    notice_load(context, loaded, record->space);
    compare_with_loaded(context, loaded, record->space);
    /* What the program starts with is never unloaded anyway. */
    if (rule_pin(&rules) && module.started)
        pin_arrange(record);
    for (const struct link_map *map = first_new->map; map && map != record->map; map = map->l_next)
        check_symbols(map, record->space, loaded, false);
}

void arrival(Record *record)
{
    LoadedCopy expected = request_take_expected();
    if (!first_new)
        first_new = record;
    LibraryName name = name_of(record->map);
    if (arena_exhausted() || (!name.library && !any_copy_is_loaded()))
        return;
    if (name.library && record != program_record())
        copy_arrives(record, name, &expected);
    check_symbols(record->map, record->space, NULL, false);
    module_release_scratch();
}

void departure(Record *record)
{
    if (record == first_new)
        first_new = NULL;
    if (record->mapped)
        pin_cancel(record);
}

void arrivals_complete(void)
{
    if (first_new && any_copy_is_loaded() && !arena_exhausted()) {
        for (const struct link_map *map = first_new->map; map; map = map->l_next)
            check_symbols(map, first_new->space, NULL, true);
        module_release_scratch();
    }
    first_new = NULL;
    module_next_epoch();
}
