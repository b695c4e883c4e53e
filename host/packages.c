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
    package->format = is_conda ? FORMAT_CONDA : FORMAT_WHEEL;
    package->build =
        is_conda ? string_slice(arena, end + 1, (size_t)(strrchr(file, '.') - end - 1)) : NULL;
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

/* Reads a field of CSV, and steps past its comma. */
static const char *next_field(Arena *arena, const char **cursor)
{
    Text field = {.arena = arena};
    const char *at = *cursor;
    if (*at == '"')
        for (at++; *at && *at != '\n' && (*at != '"' || *++at == '"'); at++)
            text_add_bytes(&field, at, 1);
    const char *start = at;
    while (*at && *at != ',' && *at != '\r' && *at != '\n')
        at++;
    *cursor = at + (*at == ',');
    return field.length ? field.data : string_slice(arena, start, (size_t)(at - start));
}

List record_entries(Arena *arena, const char *record, const char *only)
{
    List entries = {0};
    for (const char *line = without_bom(record), *end; *line; line = end + !!*end) {
        end = line_end(line);
        RecordEntry *entry = !only || *line == '"' || after_prefix(line, only)
                                 ? ARENA_NEW(arena, RecordEntry)
                                 : NULL;
        if (!entry)
            continue;
        entry->path = next_field(arena, &line);
        entry->hash = next_field(arena, &line);
        const char *size = next_field(arena, &line);
        for (entry->size = is_digit(*size) ? 0 : -1;
             is_digit(*size) && entry->size < INT64_MAX / 16; size++)
            entry->size = 10 * entry->size + (*size - '0');
        list_add(arena, &entries, (only ? equal(entry->path, only) : *entry->path) ? entry : NULL);
    }
    return entries;
}

bool package_lists(Arena *arena, const Package *package, const char *path, RecordEntry *entry)
{
    List found = record_entries(
        arena, file_text(arena, path_join(arena, package->metadata, "RECORD"), (size_t)16 << 20),
        path);
    if (found.count)
        *entry = *(RecordEntry *)found.items[0];
    return found.count;
}

List metadata_values(Arena *arena, const char *metadata, const char *field)
{
    List values = {0};
    /* The first empty line ends the fields. A description follows it. */
    for (const char *line = without_bom(metadata); *line && *line != '\n' && *line != '\r';) {
        const char *end = line_end(line);
        /* A line that starts with a space goes on from the one before. */
        while (*end && (end[1] == ' ' || end[1] == '\t'))
            end = line_end(end + 1);
        size_t same = 0;
        while (field[same] && to_lower(line[same]) == to_lower(field[same]))
            same++;
        char *value =
            !field[same] && line[same] == ':'
                ? (char *)string_slice(arena, line + same + 1, (size_t)(end - line) - same - 1)
                : NULL;
        for (char *at = value; at && *at; at++)
            if (*at == '\r' || *at == '\n')
                *at = ' ';
        list_add(arena, &values, value);
        line = end + !!*end;
    }
    return values;
}
