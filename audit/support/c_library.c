#include "audit/support/c_library.h"

#include "base/text.h"
#include "host/object.h"
#include "host/symbols.h"

/* The module's only import. In an auditor's namespace nothing defines it. */
#pragma weak _r_debug

struct link_map *host_program(void)
{
    return &_r_debug ? _r_debug.r_map : NULL;
}

void *c_library_symbol(const struct link_map *program, const char *name)
{
    for (const struct link_map *map = program; map; map = map->l_next) {
        Object object;
        object_of_loaded(&object, map->l_addr, map->l_ld);
        const char *soname = object_entry_string(&object, DT_SONAME);
        if (!equal(soname, "libc.so.6") && !equal(soname, "libdl.so.2"))
            continue;
        Symbols symbols;
        symbols_read(&symbols, &object);
        const Elf64_Sym *symbol = symbols_find(&symbols, name);
        if (symbol)
            return (void *)(map->l_addr + symbol->st_value);
    }
    return NULL;
}
