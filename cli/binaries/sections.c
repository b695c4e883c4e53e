#include "cli/binaries/sections.h"

#include <elf.h>
#include <string.h>
#include <unistd.h>

#include "host/files.h"

enum {
    CHUNK = 128 * 1024,
    MOST_SECTIONS = 256,
    MOST_NAME_BYTES = 8192,
};

bool section_read(const ElfSection *section, uint64_t at, void *bytes, size_t size)
{
    return at <= section->size && size <= section->size - at &&
           pread(section->fd, bytes, size, (off_t)(section->offset + at)) == (ssize_t)size;
}

static ElfSection part_of(const ElfSection *file, const Elf64_Shdr *header)
{
    bool fits = header->sh_offset <= file->size &&
                header->sh_size <= file->size - header->sh_offset && header->sh_type != SHT_NOBITS;
    return (ElfSection){file->fd, header->sh_offset, fits ? header->sh_size : 0};
}

void sections_read(int fd, Sections *sections)
{
    *sections = (Sections){0};
    FileStatus status;
    ElfSection file = {fd, 0, descriptor_status(fd, &status) == 0 ? status.size : 0};
    Elf64_Ehdr header;
    Elf64_Shdr table[MOST_SECTIONS];
    if (!section_read(&file, 0, &header, sizeof header) || header.e_shnum > MOST_SECTIONS ||
        header.e_shstrndx >= header.e_shnum ||
        !section_read(&file, header.e_shoff, table, header.e_shnum * sizeof *table))
        return;

    char names[MOST_NAME_BYTES + 1];
    ElfSection strings = part_of(&file, &table[header.e_shstrndx]);
    size_t size = strings.size < MOST_NAME_BYTES ? strings.size : MOST_NAME_BYTES;
    if (!section_read(&strings, 0, names, size))
        return;
    names[size] = 0;
    for (size_t i = 0; i < header.e_shnum; i++) {
        const char *name = table[i].sh_name < size ? names + table[i].sh_name : "";
        if (strcmp(name, ".text") == 0)
            sections->code = part_of(&file, &table[i]);
        else if (strcmp(name, ".rodata") == 0)
            sections->constants = part_of(&file, &table[i]);
        else if (strcmp(name, ".nv_fatbin") == 0)
            sections->gpu_code = part_of(&file, &table[i]);
    }
}

void section_search(const ElfSection *section, const char *text, SectionMatch match, void *state)
{
    static char buffer[1 + CHUNK + SECTION_MATCH_ROOM];
    char *chunk = buffer + 1;
    size_t length = strlen(text);
    for (uint64_t end = section->size; end;) {
        uint64_t start = end > CHUNK ? end - CHUNK : 0;
        size_t size = end - start;
        size_t after = section->size - end;
        after = after < SECTION_MATCH_ROOM ? after : SECTION_MATCH_ROOM;
        size_t before = start != 0;
        buffer[0] = 0;
        memset(chunk + size, 0, SECTION_MATCH_ROOM);
        if (!section_read(section, start - before, chunk - before, before + size + after))
            return;
        const char *limit = chunk + size + length - 1;
        for (const char *at = chunk; (at = memmem(at, (size_t)(limit - at), text, length)); at++)
            if (!match(state, at))
                return;
        end = start;
    }
}
