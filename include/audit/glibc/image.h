/* An object that the loader has mapped and not yet relocated: its segments and relocations. */
#pragma once

#include "audit/glibc/start.h"
#include "base/arena.h"
#include "host/object.h"
#include "host/symbols.h"

#if defined(__x86_64__)
enum {
    RELOCATE_WORD = R_X86_64_64,
    RELOCATE_DATA = R_X86_64_GLOB_DAT,
    RELOCATE_CALL = R_X86_64_JUMP_SLOT,
    RELOCATE_BY_RESOLVER = R_X86_64_IRELATIVE,
    RELOCATE_TLS_MODULE = R_X86_64_DTPMOD64,
    RELOCATE_TLS_OFFSET = R_X86_64_DTPOFF64,
    RELOCATE_TLS_STATIC = R_X86_64_TPOFF64,
    RELOCATE_TLS_DESCRIPTOR = R_X86_64_TLSDESC,
};
#else
enum {
    RELOCATE_WORD = R_AARCH64_ABS64,
    RELOCATE_DATA = R_AARCH64_GLOB_DAT,
    RELOCATE_CALL = R_AARCH64_JUMP_SLOT,
    RELOCATE_BY_RESOLVER = R_AARCH64_IRELATIVE,
    RELOCATE_TLS_MODULE = R_AARCH64_TLS_DTPMOD,
    RELOCATE_TLS_OFFSET = R_AARCH64_TLS_DTPREL,
    RELOCATE_TLS_STATIC = R_AARCH64_TLS_TPREL,
    RELOCATE_TLS_DESCRIPTOR = R_AARCH64_TLSDESC,
};
#endif

typedef struct {
    Elf64_Rela *first;
    Elf64_Rela *end;
} Relocations;

typedef struct {
    const struct link_map *map;
    Object object;
    Symbols symbols;
    const Elf64_Phdr *segments; /* NULL if they cannot be found */
    size_t segment_count;
    Relocations tables[2]; /* DT_RELA without its leading relative entries, and DT_JMPREL */
} Image;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_RELOCATION(entry, image) \
    for (size_t entry##_table = 0; entry##_table < COUNT_OF((image)->tables); entry##_table++) \
        for (Elf64_Rela *entry = (image)->tables[entry##_table].first; \
             entry != (image)->tables[entry##_table].end; entry++)
// NOLINTEND(bugprone-macro-parentheses)

/* An Image points into itself, so it stays where it was read. */
void image_read(Image *image, const Start *start, const struct link_map *map);

/* NULL if there is none. */
const Elf64_Phdr *image_segment(const Image *image, uint32_t type);

/* The symbol of a relocation, or NULL if it has none. */
const Elf64_Sym *image_symbol(const Image *image, const Elf64_Rela *relocation);

/* Whether the loader has bound any of the object's references to another's data. */
bool image_is_bound(const Image *image);

/* Gives the pages of these entries their own protection plus `extra`. False if that is refused. */
bool image_protect(const Image *image, const Start *start, Relocations entries, int extra);

bool map_defines(const struct link_map *map, const char *name);
