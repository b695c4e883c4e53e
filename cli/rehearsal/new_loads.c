#include "cli/rehearsal/new_loads.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "cli/common/target.h"
#include "cli/subject/components.h"
#include "host/environment.h"
#include "host/object.h"
#include "host/search.h"
#include "host/symbols.h"
#include "host/via.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/copies/copy_facts.h"
#include "policy/copies/imports.h"
#include "policy/decide/candidate.h"
#include "policy/decide/copy.h"
#include "policy/decide/request.h"
#include "policy/decide/rule_warn.h"

static uint64_t mix(uint64_t hash, const char *text)
{
    do
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    while (*text++);
    return hash;
}

static uint64_t mix_search(uint64_t hash, Context *context, const Requester *requester)
{
    Arena *scratch = context->scratch;
    List steps = search_order(&context->machine, scratch, requester);
    FOR_EACH (const SearchStep, step, &steps)
        hash = mix(mix(hash, via_text(step->via)),
                   step->directory ? path_tidy(scratch, step->directory) : "");
    const char *site = site_around(scratch, requester->path);
    return mix(hash, site ? site : "");
}

bool entry_is_new(SeenLoads *seen_loads, Context *context, const Binary *binary)
{
    const Component *component = binary->component;
    Requester requester = {binary->path};
    if (!component || (binary->contents && binary->contents->opened.count) ||
        object_open(&requester.object, binary->path))
        return true;
    uint64_t hash = mix_search(UINT64_C(0xcbf29ce484222325), context, &requester);
    size_t cursor = 0;
    for (const char *name; (name = object_next_needed(&requester.object, &cursor));) {
        /* A file's name tells whether it is a plug-in for one of NVIDIA's add-ons. */
        const Library *library = catalog_parse(name).library;
        bool is_add_on = library && !(library->traits & (TRAIT_TOOLKIT | TRAIT_DRIVER));
        hash = mix(mix(hash, name), strchr(name, '/') ? binary->path
                                    : is_add_on       ? path_base(binary->path)
                                                      : "");
    }
    Symbols symbols;
    symbols_read(&symbols, &requester.object);
    for (size_t i = 0, end = symbols_import_end(&symbols); i < end; i++)
        hash = symbols_import(&symbols, i) ? mix(hash, symbols_import(&symbols, i)) : hash;
    const char *key = format(context->scratch, "%lx %d %d%d%d%d %s", hash, component->major,
                             object_is_program(&requester.object, binary->path),
                             component->has_wrong_major, component->lacks_build,
                             component->opens_libraries, component_known(component)->name);
    object_close(&requester.object);
    return map_add_new(seen_loads->arena, &seen_loads->seen, key);
}

static uint64_t inode_of(const Copy *copy)
{
    return copy ? copy_status(copy)->inode : 0;
}

const char *need_summary(Arena *arena, const Need *need)
{
    const Request *request = &need->query.request;
    const Component *component = need->component;
    const Candidate *loaders_choice = need->loaders_choice;
    bool is_optional = !need->answer &&
                       !rule_warn(need->query.requester->path, need->library, &need->verdict, true);
    return format(arena, "%s %lx %lx %lx %lx %d %d %d %d%d%d%d%d%d%d%d %s", request->name,
                  inode_of((const Copy *)loaders_choice), inode_of((const Copy *)need->answer),
                  inode_of((const Copy *)need->loaders_choice_mismatch),
                  inode_of((const Copy *)need->answer_mismatch), request->requester_major,
                  loaders_choice ? (int)loaders_choice->copy.via : -1,
                  component ? component->major : 0, request->needed, need->comes_later,
                  need->works_without_module, need->starts_in_catalog, is_optional,
                  request->requester_copy != NULL, component && component->has_wrong_major,
                  component && component->lacks_build, component_known(component)->name);
}

bool needs_are_new(SeenLoads *seen_loads, Arena *scratch, const List *needs)
{
    bool is_new = false;
    FOR_EACH (const Need, need, needs) {
        is_new |= map_add_new(seen_loads->arena, &seen_loads->seen, need_summary(scratch, need));
        bool has_wrong_major = need->component && need->component->has_wrong_major;
        List imports = need_imports(scratch, need);
        FOR_EACH (const Import, import, &imports)
            is_new |= map_add_new(seen_loads->arena, &seen_loads->seen,
                                  format(scratch, "%s %s %d%d", need->query.request.name,
                                         import->name, need->comes_later, has_wrong_major));
    }
    return is_new;
}
