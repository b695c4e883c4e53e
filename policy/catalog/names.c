#include "policy/catalog/names.h"

#include <string.h>

#include "base/list.h"
#include "base/path.h"
#include "base/text.h"

enum {
    HASH_LENGTH = 8
};

static const Library *find_stem(const char *stem, size_t length)
{
    const Library *end = catalog_at(0) + catalog_size();
    for (const Library *library = catalog_at(0); library < end; library++) {
        size_t same = 0;
        while (same < length && library->stem[same] == stem[same])
            same++;
        if (library->stem[same] == '*' || (same == length && !library->stem[same]))
            return library;
    }
    return NULL;
}

const Library *catalog_find(const char *stem)
{
    return find_stem(stem, strlen(stem));
}

/* auditwheel adds -HASH to a stem, once per repair; torchvision's build adds .HASH. */
static bool ends_in_hash(const char *stem, size_t length)
{
    if (length <= HASH_LENGTH + 1)
        return false;
    const char *hash = stem + length - HASH_LENGTH;
    for (size_t i = 0; i < HASH_LENGTH; i++)
        if (!is_digit(hash[i]) && (hash[i] < 'a' || hash[i] > 'f'))
            return false;
    return hash[-1] == '-' || hash[-1] == '.';
}

static Version soname_at(const Library *library, int index)
{
    const char *text = library->sonames[index];
    return version_read(&text);
}

/* The part of a file's number that is its soname's. Sonames had two numbers up to CUDA 10.0, and
 * some still had in CUDA 11. */
static Version abi_of(const Library *library, Version number)
{
    Version oldest = soname_at(library, 0);
    bool is_early = library->traits & TRAIT_TOOLKIT && number.count == 2 && number.parts[0] >= 7 &&
                    number.parts[0] <= 10;
    if (library->traits & TRAIT_PER_MINOR || is_early)
        return version_cut(number, 2);
    if (oldest.count < 2 || number.parts[0] > oldest.parts[0])
        return version_cut(number, 1);
    /* libcudart.so.11.8.89 is libcudart.so.11.0. */
    return number.count > 2 && version_compare(number, oldest) > 0 ? oldest
                                                                   : version_cut(number, 2);
}

LibraryName catalog_parse(const char *path)
{
    static const LibraryName foreign;
    const char *stem = after_prefix(path_base(path), "lib");
    const char *suffix = stem ? strstr(stem, ".so") : NULL;
    if (!suffix || suffix - stem < SHORTEST_STEM || !strchr(STEM_INITIALS, *stem))
        return foreign;

    LibraryName name = {0};
    size_t length = (size_t)(suffix - stem);
    for (; ends_in_hash(stem, length); length -= HASH_LENGTH + 1)
        name.kind = NAME_RENAMED;
    name.library = find_stem(stem, length);
    if (!name.library)
        return foreign;

    suffix += strlen(".so");
    if (*suffix == '.' && is_digit(suffix[1])) {
        suffix++;
        name.number = version_read(&suffix);
    }
    if (*suffix)
        return foreign;
    /* Anyone may call a library libcudnn_helpers.so; cuDNN has had parts since version 8. */
    unsigned open_ended = TRAIT_MANY | TRAIT_PART;
    if ((name.library->traits & open_ended) == open_ended && name.number.parts[0] < 8 &&
        stem[length - 1] != '*')
        return foreign;
    name.abi = abi_of(name.library, name.number);
    if (name.kind != NAME_RENAMED && name.number.count)
        name.kind = name.number.count > name.abi.count ? NAME_FULL_VERSION : NAME_SONAME;
    if (name.number.count > name.abi.count && name.library->traits & TRAIT_ODD_FILE_NAME)
        name.abi = NO_VERSION;
    return name;
}

const char *library_name(Arena *arena, const Library *library, const char *path)
{
    const char *stem = after_prefix(path_base(path), "lib");
    const char *end = stem && library->traits & TRAIT_MANY ? strstr(stem, ".so") : NULL;
    return end ? string_slice(arena, stem, (size_t)(end - stem)) : library->stem;
}

const char *library_soname(Arena *arena, const Library *library, Version abi)
{
    const char *number = version_text(arena, abi);
    return format(arena, "lib%s.so%s%s", library->stem, number ? "." : "", number ? number : "");
}

bool same_family(const Library *a, const Library *b)
{
    return a == b || (a->family[0] && equal(a->family, b->family));
}

static bool has_soname(const Library *library, Version abi, int index)
{
    Version known = soname_at(library, index);
    return known.count && abi.count && known.parts[0] == abi.parts[0];
}

int soname_certain_major(const Library *library, Version abi)
{
    for (int index = 0; index < KNOWN_MAJORS; index++) {
        Version known = soname_at(library, index);
        if (known.count ? known.parts[0] != FIRST_MAJOR + index : index > 0)
            return 0;
    }
    return abi.parts[0];
}

int soname_major(const Library *library, Version abi)
{
    int major = soname_certain_major(library, abi);
    if (major)
        return major;
    for (int index = 0; index < KNOWN_MAJORS; index++) {
        if (!has_soname(library, abi, index))
            continue;
        if (major)
            return 0;
        major = FIRST_MAJOR + index;
    }
    return major;
}

bool soname_occurs_in(const Library *library, Version abi, int major)
{
    int certain = soname_certain_major(library, abi);
    if (certain)
        return certain == major;
    bool in_table = false;
    for (int index = 0; index < KNOWN_MAJORS; index++)
        in_table |= has_soname(library, abi, index);
    int index = major - FIRST_MAJOR;
    return !in_table || index < 0 || index >= KNOWN_MAJORS || has_soname(library, abi, index);
}

bool sonames_go_together(const Library *a, Version a_abi, const Library *b, Version b_abi)
{
    for (int index = 0; index < KNOWN_MAJORS; index++)
        if (has_soname(a, a_abi, index) && has_soname(b, b_abi, index))
            return true;
    return !a_abi.count || !b_abi.count || a_abi.parts[0] == b_abi.parts[0];
}

const char *library_wheel(Arena *arena, const Library *library, int major)
{
    List names = string_split(arena, library->wheel, " ");
    if (!names.count)
        return NULL;
    const char *name = names.items[major >= 13 ? names.count - 1 : 0];
    const char *star = strchr(name, '*');
    if (!star)
        return name;
    bool plain = !major || (major >= 13 && library->traits & TRAIT_TOOLKIT);
    return format(arena, "%.*s%s%s", (int)(star - name), name,
                  plain ? "" : format(arena, "-cu%d", major), star + 1);
}

/* The length of the library's prefix if it is a whole word of the symbol: cudaqFoo is not cuda's.
 */
static size_t claim(const Library *library, const char *symbol)
{
    const char *rest =
        *symbol == *library->symbol_prefix ? after_prefix(symbol, library->symbol_prefix) : NULL;
    return rest && ((*rest >= 'A' && *rest <= 'Z') || *rest == '_') ? (size_t)(rest - symbol) : 0;
}

bool library_claims_symbol(const Library *library, const char *symbol)
{
    while (*symbol == '_')
        symbol++;
    size_t length = claim(library, symbol);
    const Library *other;
    for (size_t i = 0; length && (other = catalog_at(i)); i++)
        if (claim(other, symbol) > length)
            return false;
    return length != 0;
}
