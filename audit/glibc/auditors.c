#include "audit/glibc/auditors.h"

#include "host/object.h"
#include "host/symbols.h"

LoaderState loader_state(const struct link_map *program)
{
    for (const struct link_map *map = program; map; map = map->l_next) {
        Object object;
        Symbols symbols;
        object_of_loaded(&object, map->l_addr, map->l_ld);
        symbols_read(&symbols, &object);
        const Elf64_Sym *symbol = symbols_find(&symbols, "_rtld_global_ro");
        if (symbol && map != program)
            return (LoaderState){map, (char *)(map->l_addr + symbol->st_value), symbol->st_size};
    }
    return (LoaderState){0};
}
