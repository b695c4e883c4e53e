#include "policy/copies/imports.h"

#include "base/text.h"
#include "host/symbols.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"

static const char *version_at(const List *needs, unsigned index)
{
    FOR_EACH (const VersionNeed, need, needs)
        if (need->index == index)
            return need->version;
    return NULL;
}

List imports_from(Arena *arena, const Object *requester, const char *needed)
{
    List imports = {0};
    List all_needs = symbols_version_needs(arena, requester);
    List needs = {0};
    FOR_EACH (const VersionNeed, need, &all_needs)
        if (equal(need->file, needed))
            list_add(arena, &needs, need);
    const Library *library = catalog_parse(needed).library;
    if (!library || (!needs.count && !library->symbol_prefix[0]))
        return imports;

    Symbols symbols;
    symbols_read(&symbols, requester);
    for (size_t i = 0, end = symbols_import_end(&symbols); i < end; i++) {
        unsigned index = symbols_version_index(&symbols, i);
        const char *version = version_at(&needs, index);
        const char *name =
            version || (!needs.count && index < 2) ? symbols_import(&symbols, i) : NULL;
        if (!name || (!version && !library_claims_symbol(library, name)))
            continue;
        list_add(arena, &imports, ARENA_COPY(arena, (Import){name, version}));
    }
    return imports;
}

List imports_missing(Arena *arena, const List *imports, const Object *library)
{
    List missing = {0};
    Symbols symbols;
    symbols_read(&symbols, library);
    FOR_EACH (const Import, import, imports)
        if (!symbols_find(&symbols, import->name) ||
            (import->version && !symbols_offer_version(library, import->version)))
            list_add(arena, &missing, import);
    return missing;
}

typedef struct {
    int major;
    bool mixed;
} Tally;

static void count(Tally *tally, int major)
{
    tally->mixed |= major && tally->major && major != tally->major;
    tally->major = major ? major : tally->major;
}

int object_major(const Object *object)
{
    /* A soname that only one major has had so far may yet be the next one's too. */
    Tally certain = {0};
    Tally probable = {0};
    size_t cursor = 0;
    const char *entry = object_entry_string(object, DT_SONAME);
    for (entry = entry ? entry : ""; entry; entry = object_next_needed(object, &cursor)) {
        LibraryName name = catalog_parse(entry);
        if (name.library) {
            count(&certain, soname_certain_major(name.library, name.abi));
            count(&probable, cursor ? soname_major(name.library, name.abi) : 0);
        }
    }
    Tally tally = certain.major ? certain : probable;
    return tally.mixed ? 0 : tally.major;
}
