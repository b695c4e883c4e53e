#include "host/packages.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "host/files.h"
#include "host/listing.h"

static char normal(char c)
{
    return (char)(c == '_' || c == '.' ? '-' : to_lower(c));
}

static const char *last_dash(const char *start, const char *end)
{
    while (end > start)
        if (*--end == '-')
            return end;
    return NULL;
}

Package *package_from_path(Arena *arena, const char *path)
{
    const char *file = path_base(path);
    bool is_conda = ends_with(file, ".json");
    /* pip puts a ~ in the name of what it is about to remove. */
    if (*file == '~' || (!is_conda && !ends_with(file, ".dist-info")))
        return NULL;
    const char *end = strrchr(file, '.');
    end = is_conda ? last_dash(file, end) : end;
    const char *dash = end ? last_dash(file, end) : NULL;
    Package *package = dash ? ARENA_NEW(arena, Package) : NULL;
    char *name = package ? arena_alloc(arena, (size_t)(dash - file) + 1) : NULL;
    if (!name)
        return NULL;
    for (size_t i = 0; file + i < dash; i++)
        name[i] = (char)(is_conda ? file[i] : normal(file[i]));

    const char *version = string_slice(arena, dash + 1, (size_t)(end - dash - 1));
    *package = (Package){.name = name, .version_text = version, .metadata = path};
    package->version = version_read(&version);
    return package;
}

List packages_in(Machine *machine, Arena *arena, const char *directory, const char *prefix)
{
    List packages = {0};
    const Listing *listing = directory_list(&machine->listings, directory);
    for (const char *name = NULL; (name = listing_next(listing, name));) {
        size_t same = 0;
        while (prefix[same] && normal(name[same]) == normal(prefix[same]))
            same++;
        if (!prefix[same])
            list_add(arena, &packages, package_from_path(arena, path_join(arena, directory, name)));
    }
    return packages;
}

int conda_declared_major(Machine *machine, Arena *arena, const char *prefix)
{
    int major = 0;
    List packages = packages_in(machine, arena, path_join(arena, prefix, "conda-meta"), "cuda");
    FOR_EACH (const Package, package, &packages)
        if (equal(package->name, "cuda-version") || (!major && equal(package->name, "cudatoolkit")))
            major = package->version.parts[0];
    return major;
}

/* RECORD is CSV, but a path is quoted only if it holds a comma or a quote, as no library's does. */
bool record_find(Arena *arena, const char *record, const char *path, RecordEntry *entry)
{
    for (const char *line = record; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        const char *hash = after_prefix(line, path);
        if (!hash || *hash++ != ',')
            continue;
        const char *at = hash;
        while (*at && *at != ',' && *at != '\n' && *at != '\r')
            at++;
        *entry = (RecordEntry){path, string_slice(arena, hash, (size_t)(at - hash)), 0};
        for (at += *at == ','; is_digit(*at); at++)
            entry->size = 10 * entry->size + (uint64_t)(*at - '0');
        return true;
    }
    return false;
}

bool package_lists(Arena *arena, const Package *package, const char *path, RecordEntry *entry)
{
    Text record = {.arena = arena};
    file_read(path_join(arena, package->metadata, "RECORD"), (size_t)16 << 20, &record);
    return record_find(arena, text_string(&record), path, entry);
}

List metadata_values(Arena *arena, const char *metadata, const char *field)
{
    List values = {0};
    metadata += after_prefix(metadata, "\xef\xbb\xbf") ? 3 : 0;
    /* The first empty line ends the fields. A description follows it. */
    for (const char *line = metadata; *line && *line != '\n' && *line != '\r';) {
        const char *end = line_end(line);
        const char *value = after_prefix(line, field);
        if (value)
            list_add(arena, &values, string_slice(arena, value, (size_t)(end - value)));
        line = end + !!*end;
    }
    return values;
}

int cuda_major_in_name(const char *name, char separator)
{
    int major = 0;
    for (const char *word = name; word; word = strchr(word, separator)) {
        word += *word == separator;
        const char *rest = after_prefix(word, "cu");
        int number = rest ? read_number(&rest) : -1;
        if (number >= 10 && number < 100 && (!*rest || *rest == separator))
            major = number;
    }
    return major;
}
