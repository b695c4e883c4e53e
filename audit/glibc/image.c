#include "audit/glibc/image.h"

#include <string.h>
#include <sys/mman.h>

#include "base/sys.h"

enum {
    SMALLEST_PAGE = 4096
};

static Relocations read_relocations(const Object *object, int64_t table, int64_t size, size_t skip)
{
    size_t room;
    Elf64_Rela *first = (Elf64_Rela *)object_table(object, table, 8, &room);
    size_t count = object_value(object, size) / sizeof *first;
    return first && skip < count ? (Relocations){first + skip, first + count} : (Relocations){0};
}

/* The public part of a link_map does not say where the program headers are. Nearly always they
 * follow the ELF header at the base, but a library linked for a fixed address has nothing mapped
 * there. One of its tables lying in that page proves that it is. */
static const Elf64_Ehdr *mapped_header(const Image *image)
{
    static const int64_t tables[] = {DT_GNU_HASH, DT_HASH, DT_SYMTAB, DT_VERSYM, DT_RELA};
    bool mapped = false;
    for (size_t i = 0; i < COUNT_OF(tables) && !mapped; i++) {
        size_t room;
        const void *table = object_table(&image->object, tables[i], 1, &room);
        mapped = table && (uintptr_t)table - image->map->l_addr < SMALLEST_PAGE;
    }

    const Elf64_Ehdr *header = (const void *)image->map->l_addr;
    if (!mapped || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) > SMALLEST_PAGE)
        return NULL;
    return header;
}

static void copy_segments_from_file(Image *image, Arena *arena)
{
    Object file;
    if (object_open(&file, image->map->l_name))
        return;
    size_t size = file.segment_count * sizeof *file.segments;
    void *copy = arena_alloc(arena, size);
    if (copy) {
        image->segments = memcpy(copy, file.segments, size);
        image->segment_count = file.segment_count;
    }
    object_close(&file);
}

static void find_segments(Image *image, const Start *start)
{
    if (image->map == start->program) {
        image->segments = (const void *)start_aux(start, AT_PHDR);
        image->segment_count = start_aux(start, AT_PHNUM);
        return;
    }
    const Elf64_Ehdr *header = mapped_header(image);
    if (header) {
        image->segments = (const void *)((const char *)header + header->e_phoff);
        image->segment_count = header->e_phnum;
    } else {
        copy_segments_from_file(image, start->arena);
    }
}

void image_read(Image *image, const Start *start, const struct link_map *map)
{
    *image = (Image){.map = map};
    const Object *object = &image->object;
    object_of_loaded(&image->object, map->l_addr, map->l_ld);
    symbols_read(&image->symbols, object);
    image->tables[0] =
        read_relocations(object, DT_RELA, DT_RELASZ, object_value(object, DT_RELACOUNT));
    image->tables[1] = read_relocations(object, DT_JMPREL, DT_PLTRELSZ, 0);
    find_segments(image, start);
}

const Elf64_Phdr *image_segment(const Image *image, uint32_t type)
{
    for (size_t i = 0; i < image->segment_count; i++)
        if (image->segments[i].p_type == type)
            return &image->segments[i];
    return NULL;
}

const Elf64_Sym *image_symbol(const Image *image, const Elf64_Rela *relocation)
{
    size_t index = ELF64_R_SYM(relocation->r_info);
    return index && image->symbols.table ? &image->symbols.table[index] : NULL;
}

bool image_is_bound(const Image *image)
{
    /* A linker cannot know such an address, and leaves its slot zero. */
    FOR_EACH_RELOCATION (relocation, image) {
        if (ELF64_R_TYPE(relocation->r_info) != RELOCATE_DATA)
            continue;
        const Elf64_Sym *symbol = image_symbol(image, relocation);
        const uintptr_t *slot = (const void *)(image->map->l_addr + relocation->r_offset);
        if (symbol && symbol->st_shndx == SHN_UNDEF && !symbol->st_value && *slot)
            return true;
    }
    return false;
}

static int protection_at(const Image *image, uintptr_t address)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type == PT_LOAD &&
            address - image->map->l_addr - segment->p_vaddr < segment->p_memsz)
            return PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                   (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return PROT_NONE;
}

/* Pages that also hold code stay executable throughout: a security policy that objects then
 * refuses the first step, and not the way back. */
bool image_protect(const Image *image, const Start *start, Relocations entries, int extra)
{
    uintptr_t page = (uintptr_t)entries.first & -start_aux(start, AT_PAGESZ);
    int protection = protection_at(image, (uintptr_t)entries.first);
    return protection != PROT_NONE &&
           SYS(mprotect, page, (uintptr_t)entries.end - page, protection | extra) == 0;
}

bool map_defines(const struct link_map *map, const char *name)
{
    Object object;
    Symbols symbols;
    object_of_loaded(&object, map->l_addr, map->l_ld);
    symbols_read(&symbols, &object);
    return symbols_find(&symbols, name) != NULL;
}
