/* The sections of an ELF file, read piece by piece. Mapping a framework's gigabytes instead would
 * count towards the reader's memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One that a file lacks has no size. */
typedef struct {
    int fd;
    uint64_t offset;
    uint64_t size;
} ElfSection;

typedef struct {
    ElfSection code;      /* .text */
    ElfSection constants; /* .rodata */
    ElfSection gpu_code;  /* .nv_fatbin */
} Sections;

void sections_read(int fd, Sections *sections);

/* False unless all of it lies within the section, and could be read. */
bool section_read(const ElfSection *section, uint64_t at, void *bytes, size_t size);

enum {
    SECTION_MATCH_ROOM = 96
};

/* Is given the bytes at a match: SECTION_MATCH_ROOM of them may be read, and one before. Those
 * outside the section are 0. Returns false to end the search. */
typedef bool (*SectionMatch)(void *state, const char *bytes);

/* Finds each place that starts with the text. It works from the end, where a linker puts what it
 * took from static libraries. */
void section_search(const ElfSection *section, const char *text, SectionMatch match, void *state);
