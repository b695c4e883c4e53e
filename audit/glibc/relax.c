#include "audit/glibc/relax.h"

#include <sys/mman.h>

#include "audit/glibc/thread.h"
#include "base/arena.h"
#include "base/text.h"
#include "host/object.h"

/* What code passes to __tls_get_addr. Once relaxed, the first word is no module number but a
 * distance from the thread pointer. */
typedef struct {
    intptr_t block;
    intptr_t offset;
} TlsIndex;

typedef void *TlsGetter(const TlsIndex *index);

static void *get_static_tls(const TlsIndex *index)
{
    return thread_pointer() + index->block + index->offset;
}

/* A resolver's is the only kind of relocation that can name any address and that the loader also
 * accepts among lazy calls. */
static TlsGetter *resolve_getter(void)
{
    return get_static_tls;
}

static bool names_getter(const Image *image, const Elf64_Rela *relocation)
{
    const Elf64_Sym *symbol = image_symbol(image, relocation);
    return symbol && equal(object_string(&image->object, symbol->st_name), "__tls_get_addr");
}

/* Every call must come to ours: glibc's would take a distance for a module number. */
static bool can_rebind_getter(const Image *image)
{
    bool found = false;
    FOR_EACH_RELOCATION (relocation, image) {
        if (!names_getter(image, relocation))
            continue;
        uint64_t type = ELF64_R_TYPE(relocation->r_info);
        if (image_symbol(image, relocation)->st_shndx != SHN_UNDEF ||
            (type == RELOCATE_WORD && relocation->r_addend) ||
            (type != RELOCATE_CALL && type != RELOCATE_DATA && type != RELOCATE_WORD))
            return false;
        found = true;
    }
    return found;
}

static bool protect_tables(const Start *start, const Image *image, int extra)
{
    bool done = true;
    for (size_t i = 0; i < COUNT_OF(image->tables); i++)
        done &= !image->tables[i].first || image_protect(image, start, image->tables[i], extra);
    return done;
}

static void rewrite(const Image *image, Elf64_Rela *relocation)
{
    uint64_t type = ELF64_R_TYPE(relocation->r_info);
    if (type == RELOCATE_TLS_MODULE) {
        relocation->r_info = ELF64_R_INFO(ELF64_R_SYM(relocation->r_info), RELOCATE_TLS_STATIC);
    } else if (type == RELOCATE_TLS_OFFSET) {
        /* The word before this one now counts the symbol's offset. */
        *(int64_t *)(image->map->l_addr + relocation->r_offset) = relocation->r_addend;
        relocation->r_info = 0;
    } else if (names_getter(image, relocation)) {
        relocation->r_info = RELOCATE_BY_RESOLVER;
        relocation->r_addend = (int64_t)((uintptr_t)resolve_getter - image->map->l_addr);
    }
}

bool relax(const Start *start, const Image *image)
{
    if (!can_rebind_getter(image))
        return false;
    bool writable = protect_tables(start, image, PROT_WRITE);
    if (writable)
        FOR_EACH_RELOCATION (relocation, image)
            rewrite(image, relocation);
    protect_tables(start, image, 0);
    return writable;
}
