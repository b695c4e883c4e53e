#include "audit/glibc/tls_early.h"

#include <string.h>
#include <sys/mman.h>

#include "audit/glibc/image.h"
#include "base/list.h"
#include "base/map.h"
#include "base/path.h"
#include "base/text.h"
#include "host/object.h"
#include "host/symbols.h"

/* The C++ runtime's block may come out of dlopen's reserve, which varies by more than this from one
 * program to the next. Otherwise libgomp alone would leave it no room. */
enum {
    LARGEST_RUNTIME_BLOCK = 48
};

static List requested;

void note_start_up_request(const Start *start, const char *name)
{
    list_add(start->arena, &requested, string_copy(start->arena, name));
}

/* A name with $ORIGIN or the like was asked for with that filled in. */
static bool is_known(const Map *names, const char *name)
{
    if (!strchr(name, '$'))
        return map_get(names, name) != NULL;
    FOR_EACH (const char, path, &requested)
        if (strchr(path, '/') && equal(path_base(path), path_base(name)))
            return true;
    return false;
}

/* No hook is called between the last mapping and the first relocation. But the loader works through
 * the DT_NEEDED entries in order, and is done when each names something that it has. */
static bool all_are_mapped(const Start *start)
{
    static Map names;
    static const struct link_map *last_named;
    static const struct link_map *waiting;
    static size_t waiting_cursor;
    static size_t requests_named;

    if (!start->program)
        return false;
    for (; requests_named < requested.count; requests_named++)
        map_put(start->arena, &names, requested.items[requests_named], &requested);
    Object object;
    for (const struct link_map *map = last_named ? last_named->l_next : start->program; map;
         map = map->l_next) {
        object_of_loaded(&object, map->l_addr, map->l_ld);
        const char *soname = object_entry_string(&object, DT_SONAME);
        map_add_new(start->arena, &names, map->l_name);
        map_add_new(start->arena, &names, soname ? soname : "");
        last_named = map;
    }
    for (waiting = waiting ? waiting : start->program;; waiting = waiting->l_next) {
        object_of_loaded(&object, waiting->l_addr, waiting->l_ld);
        size_t cursor = waiting_cursor;
        for (const char *name; (name = object_next_needed(&object, &cursor));) {
            if (!is_known(&names, name))
                return false;
            waiting_cursor = cursor;
        }
        if (!waiting->l_next)
            return true;
        waiting_cursor = 0;
    }
}

static bool is_defined(const Start *start, const char *name)
{
    for (const struct link_map *map = start->program; map; map = map->l_next)
        if (map_defines(map, name))
            return true;
    return false;
}

/* A weak reference to a symbol that nothing defines stores 0 over 0. Compilers' start files leave
 * every library some, such as __gmon_start__. */
static Elf64_Rela *find_idle_relocation(const Start *start, const Image *image)
{
    size_t import_end = symbols_import_end(&image->symbols);
    for (Elf64_Rela *entry = image->tables[0].first; entry != image->tables[0].end; entry++) {
        if (ELF64_R_TYPE(entry->r_info) != RELOCATE_DATA || entry->r_addend ||
            ELF64_R_SYM(entry->r_info) >= import_end)
            continue;
        const Elf64_Sym *symbol = image_symbol(image, entry);
        if (!symbol || symbol->st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) != STB_WEAK)
            continue;
        const char *name = object_string(&image->object, symbol->st_name);
        if (name && !is_defined(start, name) &&
            !*(const uintptr_t *)(image->map->l_addr + entry->r_offset))
            return entry;
    }
    return NULL;
}

static void make_early(const Start *start, const TlsBlock *block)
{
    static intptr_t unused_result;
    Image image;
    image_read(&image, start, block->map);
    Elf64_Rela *entry = find_idle_relocation(start, &image);
    Relocations one = {entry, entry ? entry + 1 : NULL};
    if (!entry || !image_protect(&image, start, one, PROT_WRITE))
        return;
    /* With no symbol, a relocation is for the object's own block. */
    *entry = (Elf64_Rela){.r_offset = (uintptr_t)&unused_result - block->map->l_addr,
                          .r_info = RELOCATE_TLS_STATIC};
    image_protect(&image, start, one, 0);
}

static TlsBlock *smallest_late_block(const Demand *demand)
{
    TlsBlock *smallest = NULL;
    FOR_EACH (TlsBlock, block, &demand->blocks)
        if (block->need == NEED_NONE && block->size && block->alignment <= demand->most_alignment &&
            (!smallest || block->size < smallest->size))
            smallest = block;
    return smallest;
}

static bool has_work(const Demand *demand)
{
    FOR_EACH (const TlsBlock, block, &demand->blocks)
        if (block->of_profiler || (block->need == NEED_NONE && block->size))
            return true;
    return false;
}

void make_storage_early(const Start *start, const Demand *demand, size_t spare)
{
    static bool done;
    if (done || !has_work(demand) || !all_are_mapped(start))
        return;
    done = true;

    FOR_EACH (TlsBlock, block, &demand->blocks) {
        bool of_runtime = block->need == NEED_NONE && block->size &&
                          block->size <= LARGEST_RUNTIME_BLOCK &&
                          map_defines(block->map, "__cxa_get_globals");
        if (of_runtime)
            spare -= block->size < spare ? block->size : spare;
        if (of_runtime || block->of_profiler) {
            make_early(start, block);
            block->need = NEED_REQUIRED;
        }
    }
    for (TlsBlock *block; (block = smallest_late_block(demand)) && block->size <= spare;) {
        make_early(start, block);
        block->need = NEED_REQUIRED;
        spare -= block->size;
    }
}
