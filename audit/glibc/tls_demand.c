#include "audit/glibc/tls_demand.h"

#include <string.h>

#include "audit/glibc/thread.h"
#include "base/arena.h"
#include "base/path.h"
#include "base/text.h"
#include "host/object.h"
#include "host/process.h"
#include "host/symbols.h"

typedef struct {
    const char *name; /* NULL once it has been resolved */
    TlsNeed need;
} Reference;

static void raise_need(Demand *demand, TlsBlock *block, TlsNeed need)
{
    if (need <= block->need)
        return;
    if (block->alignment > demand->most_alignment) {
        /* A descriptor falls back on malloc, which hurts only malloc itself. */
        if (need == NEED_REQUIRED || block->of_allocator)
            demand->misaligned = block->map->l_name;
        return;
    }
    if (block->need == NEED_OPTIONAL)
        demand->optional -= block->size;
    *(need == NEED_REQUIRED ? &demand->required : &demand->optional) += block->size;
    block->need = need;
}

/* Objects are mapped in the order in which symbols are looked up, so the first definition wins. */
static void refer(Demand *demand, Arena *arena, const char *name, TlsNeed need)
{
    FOR_EACH (TlsBlock, block, &demand->blocks) {
        if (map_defines(block->map, name)) {
            raise_need(demand, block, need);
            return;
        }
    }
    list_add(arena, &demand->references, ARENA_COPY(arena, (Reference){name, need}));
}

static void resolve_references(Demand *demand, TlsBlock *block, const Image *image)
{
    FOR_EACH (Reference, reference, &demand->references) {
        if (reference->name && symbols_find(&image->symbols, reference->name)) {
            raise_need(demand, block, reference->need);
            reference->name = NULL;
        }
    }
}

static TlsBlock *add_block(Demand *demand, const Start *start, const Image *image)
{
    const Elf64_Phdr *segment = image_segment(image, PT_TLS);
    TlsBlock *block = segment && segment->p_memsz ? ARENA_NEW(start->arena, TlsBlock) : NULL;
    if (!block)
        return NULL;
    block->map = image->map;
    block->alignment = segment->p_align ? segment->p_align : 1;
    if (image->map == start->program) {
        /* The program's own block is in the layout already, and lends it its alignment. */
        if (block->alignment > demand->most_alignment)
            demand->most_alignment = block->alignment;
    } else {
        size_t size = segment->p_memsz + segment->p_vaddr % block->alignment;
        block->size = (size + block->alignment - 1) & -block->alignment;
        demand->library_count++;
    }
    list_add(start->arena, &demand->blocks, block);
    return block;
}

/* A malloc with no TLS may pass its calls on to a library that has. */
static bool is_wrapped(const Demand *demand, const Image *image)
{
    FOR_EACH (const struct link_map, wrapper, &demand->wrappers) {
        Object object;
        object_of_loaded(&object, wrapper->l_addr, wrapper->l_ld);
        size_t cursor = 0;
        for (const char *name; (name = object_next_needed(&object, &cursor));)
            if (equal(path_base(name), path_base(image->map->l_name)) ||
                equal(name, object_entry_string(&image->object, DT_SONAME)))
                return true;
    }
    return false;
}

static void count(Demand *demand, const Start *start, const Image *image, TlsBlock *own,
                  const Elf64_Rela *relocation, TlsNeed need)
{
    const Elf64_Sym *symbol = image_symbol(image, relocation);
    if (own && (!symbol || symbol->st_shndx != SHN_UNDEF))
        raise_need(demand, own, need);
    const char *name = symbol ? object_string(&image->object, symbol->st_name) : NULL;
    if (name && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL)
        refer(demand, start->arena, name, need);
}

/* A preloaded library that sets a signal handler most likely uses its storage in it. */
static bool is_profiler(const Start *start, const Image *image)
{
    const char *preloads = process_variable(start->process, "LD_PRELOAD");
    if (!preloads || !strstr(preloads, path_base(image->map->l_name)))
        return false;
    for (size_t i = 0, end = symbols_import_end(&image->symbols); i < end; i++) {
        const char *name = symbols_import(&image->symbols, i);
        if (equal(name, "sigaction") || equal(name, "signal"))
            return true;
    }
    return false;
}

bool demand_add(Demand *demand, const Start *start, const Image *image)
{
    if (!demand->most_alignment)
        demand->most_alignment = TCB_ALIGNMENT;
    bool has_malloc = symbols_find(&image->symbols, "malloc") != NULL;
    TlsBlock *own = add_block(demand, start, image);
    if (own) {
        own->of_allocator =
            image->map != start->program && (has_malloc || is_wrapped(demand, image));
        resolve_references(demand, own, image);
    } else if (has_malloc) {
        list_add(start->arena, &demand->wrappers, image->map);
    }

    FOR_EACH_RELOCATION (relocation, image) {
        uint64_t type = ELF64_R_TYPE(relocation->r_info);
        if (type == RELOCATE_TLS_STATIC)
            count(demand, start, image, own, relocation, NEED_REQUIRED);
        else if (type == RELOCATE_TLS_DESCRIPTOR)
            count(demand, start, image, own, relocation, NEED_OPTIONAL);
    }

    if (own && own->size && own->need == NEED_NONE && !own->of_allocator &&
        own->alignment <= demand->most_alignment && is_profiler(start, image)) {
        own->of_profiler = true;
        raise_need(demand, own, NEED_REQUIRED);
    }

    /* One static reference, such as a sanitizer has, makes the whole block static already. */
    if (own ? !own->of_allocator || own->need != NEED_NONE : !has_malloc)
        return false;
    bool must_relax = false;
    FOR_EACH_RELOCATION (relocation, image) {
        if (ELF64_R_TYPE(relocation->r_info) == RELOCATE_TLS_MODULE) {
            count(demand, start, image, own, relocation, NEED_REQUIRED);
            must_relax = true;
        }
    }
    return must_relax;
}
