#include "host/symbols.h"

#include "base/map.h"
#include "base/text.h"

/* Real objects name a few dozen versions; a damaged one could name billions. */
enum {
    MOST_VERSIONS = 4096
};

typedef struct {
    uint32_t bucket_count;
    uint32_t first; /* the index of the first hashed symbol */
    const uint32_t *buckets;
    const uint32_t *chain;
    size_t chain_room;
} GnuHash;

static bool read_gnu_hash(const Symbols *symbols, GnuHash *hash)
{
    const uint32_t *words = symbols->gnu_hash;
    if (!words || symbols->hash_words < 4 || !words[0])
        return false;
    size_t buckets = 4 + 2 * (size_t)words[2];
    size_t chain = buckets + words[0];
    if (chain > symbols->hash_words)
        return false;
    *hash =
        (GnuHash){words[0], words[1], words + buckets, words + chain, symbols->hash_words - chain};
    return true;
}

void symbols_read(Symbols *symbols, const Object *object)
{
    size_t room;
    *symbols = (Symbols){.object = object};
    symbols->table = object_table(object, DT_SYMTAB, 8, &room);
    symbols->room = room / sizeof(Elf64_Sym);
    symbols->versions = object_table(object, DT_VERSYM, 2, &room);
    symbols->version_room = room / sizeof(Elf64_Half);
    symbols->gnu_hash = object_table(object, DT_GNU_HASH, 4, &room);
    if (!symbols->gnu_hash)
        symbols->old_hash = object_table(object, DT_HASH, 4, &room);
    symbols->hash_words = room / sizeof(uint32_t);
}

const char *symbols_import(const Symbols *symbols, size_t index)
{
    const Elf64_Sym *symbol = index < symbols->room ? &symbols->table[index] : NULL;
    if (!symbol || symbol->st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) != STB_GLOBAL)
        return NULL;
    return object_string(symbols->object, symbol->st_name);
}

const char *symbols_export(const Symbols *symbols, size_t index)
{
    const Elf64_Sym *symbol = index < symbols->room ? &symbols->table[index] : NULL;
    if (!symbol || symbol->st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL)
        return NULL;
    return object_string(symbols->object, symbol->st_name);
}

unsigned symbols_version_index(const Symbols *symbols, size_t index)
{
    return index < symbols->version_room ? symbols->versions[index] & 0x7fffU : 0;
}

static const Elf64_Sym *find_by_gnu_hash(const Symbols *symbols, const GnuHash *hash,
                                         const char *name)
{
    uint32_t wanted = hash_string(name);
    size_t index = hash->buckets[wanted % hash->bucket_count];
    for (; index && index - hash->first < hash->chain_room; index++) {
        uint32_t link = hash->chain[index - hash->first];
        if ((link | 1) == (wanted | 1) && equal(symbols_export(symbols, index), name))
            return &symbols->table[index];
        if (link & 1)
            break;
    }
    return NULL;
}

static const Elf64_Sym *find_by_old_hash(const Symbols *symbols, const char *name)
{
    const uint32_t *words = symbols->old_hash;
    if (symbols->hash_words < 2 || !words[0] ||
        2 + (size_t)words[0] + words[1] > symbols->hash_words)
        return NULL;
    uint32_t hash = 0;
    for (const char *at = name; *at; at++) {
        hash = (hash << 4) + (unsigned char)*at;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    const uint32_t *chain = words + 2 + words[0];
    uint32_t index = words[2 + hash % words[0]];
    for (uint32_t steps = 0; index && index < words[1] && steps < words[1]; steps++) {
        if (equal(symbols_export(symbols, index), name))
            return &symbols->table[index];
        index = chain[index];
    }
    return NULL;
}

const Elf64_Sym *symbols_find(const Symbols *symbols, const char *name)
{
    GnuHash hash;
    if (read_gnu_hash(symbols, &hash))
        return find_by_gnu_hash(symbols, &hash, name);
    return symbols->old_hash ? find_by_old_hash(symbols, name) : NULL;
}

static size_t count_by_relocations(const Object *object, int64_t table_tag, int64_t size_tag)
{
    size_t room;
    const Elf64_Rela *table = object_table(object, table_tag, 8, &room);
    uint64_t size = object_value(object, size_tag);
    size_t count = 0;
    for (size_t i = 0; i < (size < room ? size : room) / sizeof *table; i++)
        if (ELF64_R_SYM(table[i].r_info) >= count)
            count = ELF64_R_SYM(table[i].r_info) + 1;
    return count;
}

static size_t count_by_gnu_hash(const Object *object, const GnuHash *hash)
{
    size_t last = 0;
    for (uint32_t i = 0; i < hash->bucket_count; i++)
        if (hash->buckets[i] > last)
            last = hash->buckets[i];
    if (!last) {
        /* An object that exports nothing has a hash table that counts nothing. */
        size_t data = count_by_relocations(object, DT_RELA, DT_RELASZ);
        size_t calls = count_by_relocations(object, DT_JMPREL, DT_PLTRELSZ);
        return data > calls ? data : calls;
    }
    while (last - hash->first < hash->chain_room && !(hash->chain[last - hash->first] & 1))
        last++;
    return last + 1;
}

size_t symbols_count(const Symbols *symbols)
{
    GnuHash hash;
    size_t count = 0;
    if (read_gnu_hash(symbols, &hash))
        count = count_by_gnu_hash(symbols->object, &hash);
    else if (symbols->old_hash && symbols->hash_words >= 2)
        count = symbols->old_hash[1];
    return count < symbols->room ? count : symbols->room;
}

size_t symbols_import_end(const Symbols *symbols)
{
    /* Linkers put a library's undefined symbols before the hashed ones. A program (DT_DEBUG) also
     * hashes those whose address it takes. */
    GnuHash hash;
    if (read_gnu_hash(symbols, &hash) && hash.first > 1 && hash.first <= symbols->room &&
        !object_entry(symbols->object, DT_DEBUG))
        return hash.first;
    return symbols_count(symbols);
}

/* The version tables are chains of records linked by offsets. */
typedef struct {
    const char *start;
    size_t room;
    unsigned steps;
} Chain;

static Chain read_chain(const Object *object, int64_t tag)
{
    Chain chain = {0};
    chain.start = object_table(object, tag, 4, &chain.room);
    return chain;
}

static const void *record_at(Chain *chain, size_t offset, size_t size)
{
    if (++chain->steps > MOST_VERSIONS || offset % 4 || offset + size > chain->room)
        return NULL;
    return chain->start + offset;
}

List symbols_version_needs(Arena *arena, const Object *object)
{
    List needs = {0};
    Chain chain = read_chain(object, DT_VERNEED);
    const Elf64_Verneed *file;
    for (size_t at = 0; (file = record_at(&chain, at, sizeof *file)); at += file->vn_next) {
        const Elf64_Vernaux *version;
        for (size_t in = at + file->vn_aux; (version = record_at(&chain, in, sizeof *version));
             in += version->vna_next) {
            VersionNeed *need =
                ARENA_COPY(arena, (VersionNeed){object_string(object, file->vn_file),
                                                object_string(object, version->vna_name),
                                                version->vna_other & 0x7fffU});
            if (!need)
                return needs;
            if (need->file && need->version)
                list_add(arena, &needs, need);
            if (!version->vna_next)
                break;
        }
        if (!file->vn_next)
            break;
    }
    return needs;
}

bool symbols_offer_version(const Object *object, const char *version)
{
    Chain chain = read_chain(object, DT_VERDEF);
    const Elf64_Verdef *offer;
    for (size_t at = 0; (offer = record_at(&chain, at, sizeof *offer)); at += offer->vd_next) {
        const Elf64_Verdaux *name = record_at(&chain, at + offer->vd_aux, sizeof *name);
        if (name && equal(object_string(object, name->vda_name), version))
            return true;
        if (!offer->vd_next)
            break;
    }
    return !chain.start;
}
