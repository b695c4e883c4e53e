#include "audit/glibc/global_scope.h"

#include "base/path.h"
#include "base/text.h"
#include "host/object.h"
#include "host/symbols.h"

typedef struct {
    const struct link_map *const *maps;
    unsigned count;
} Scope;

/* The start of _rtld_global, which describes the first namespace. */
typedef struct {
    const struct link_map *first;
    unsigned count;
    const Scope *global_scope; /* lies within the program's link_map */
} FirstNamespace;

enum {
    LARGEST_LINK_MAP = 2048
};

static const FirstNamespace *find_namespace(const struct link_map *program)
{
    for (const struct link_map *map = program; map; map = map->l_next) {
        if (!after_prefix(path_base(map->l_name), "ld-"))
            continue;
        Object object;
        Symbols symbols;
        object_of_loaded(&object, map->l_addr, map->l_ld);
        symbols_read(&symbols, &object);
        const Elf64_Sym *symbol = symbols_find(&symbols, "_rtld_global");
        if (symbol && symbol->st_size >= sizeof(FirstNamespace))
            return (const void *)(map->l_addr + symbol->st_value);
    }
    return NULL;
}

bool is_in_global_scope(const struct link_map *program, const Elf64_Dyn *dynamic)
{
    const FirstNamespace *namespace = find_namespace(program);
    if (!namespace || namespace->first != program ||
        (uintptr_t) namespace->global_scope - (uintptr_t)program >= LARGEST_LINK_MAP)
        return false;
    const Scope *scope = namespace->global_scope;
    if (!scope->maps || !scope->count || scope->count > namespace->count ||
        scope->maps[0] != program)
        return false;
    for (unsigned i = 0; i < scope->count; i++)
        if (scope->maps[i]->l_ld == dynamic)
            return true;
    return false;
}
