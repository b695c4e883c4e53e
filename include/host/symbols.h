/* An ELF object's dynamic symbols and their versions. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "host/object.h"

typedef struct {
    const Object *object;
    const Elf64_Sym *table;
    size_t room; /* how many entries may be read: at least as many as there are */
    const uint32_t *gnu_hash;
    const uint32_t *old_hash;
    size_t hash_words;
    const Elf64_Half *versions;
    size_t version_room;
} Symbols;

void symbols_read(Symbols *symbols, const Object *object);

/* The definition of a name, in any version, or NULL. */
const Elf64_Sym *symbols_find(const Symbols *symbols, const char *name);

/* Every symbol's index is below the first, and every undefined one's below the second. */
size_t symbols_count(const Symbols *symbols);
size_t symbols_import_end(const Symbols *symbols);

/* The name at an index if it is of that kind, else NULL. A weak reference is no import. */
const char *symbols_import(const Symbols *symbols, size_t index);
const char *symbols_export(const Symbols *symbols, size_t index);

/* The VersionNeed.index of a symbol; below 2 it has no version. */
unsigned symbols_version_index(const Symbols *symbols, size_t index);

typedef struct {
    const char *file; /* as in DT_NEEDED */
    const char *version;
    unsigned index;
} VersionNeed;

List symbols_version_needs(Arena *arena, const Object *object);

/* Whether the loader would accept this object for a version. One with no versions passes. */
bool symbols_offer_version(const Object *object, const char *version);
