#include "cli/subject/package_records.h"

#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "base/requirements.h"
#include "base/text.h"
#include "cli/common/json_reading.h"
#include "cli/common/tree.h"
#include "host/files.h"
#include "host/links.h"
#include "host/listing.h"
#include "host/packages.h"

static const char *real_directory(Records *records, const char *path)
{
    Arena *arena = records->arena;
    const char *real = path[0] && path[1] ? map_get(&records->real_directories, path) : "/";
    if (real)
        return real;
    const char *parent = real_directory(records, path_parent(arena, path));
    real = path_tidy(arena, path_join(arena, parent, path_base(path)));
    if (path_link(arena, real)) {
        bool is_in_site =
            path_within_any(real, &records->sites) || path_within_any(real, &records->linked);
        real = path_real(arena, real);
        list_add(arena, &records->linked, is_in_site ? real : NULL);
    }
    map_put(arena, &records->real_directories, string_copy(arena, path), real);
    return real;
}

const char *records_real_path(Records *records, const char *path)
{
    Arena *arena = records->arena;
    return path_join(arena, real_directory(records, path_parent(arena, path)), path_base(path));
}

/* NULL if the package lists it already. */
static RecordedFile *add_file(Records *records, Record *record, const char *path)
{
    Arena *arena = records->arena;
    path = records_real_path(records, path);
    List *listings = map_get(&records->files, path);
    if (!listings) {
        map_put(arena, &records->files, path, listings = ARENA_NEW(arena, List));
        for (const char *at = path_parent(arena, path); map_add_new(arena, &records->holders, at);)
            at = path_parent(arena, at);
    }
    RecordedFile *file = listings ? ARENA_NEW(arena, RecordedFile) : NULL;
    if (!file || (listings->count &&
                  ((RecordedFile *)listings->items[listings->count - 1])->owner == record))
        return NULL;
    *file = (RecordedFile){path, record, -1};
    list_add(arena, listings, file);
    list_add(arena, &record->files, file);
    return file;
}

/* A file, or a directory and all that it holds. */
static void add_tree(Records *records, Record *record, const char *path)
{
    List entries = {0};
    tree_list(records->arena, path, &entries);
    add_file(records, record, path);
    FOR_EACH (const TreeEntry, entry, &entries)
        add_file(records, record, entry->path);
}

static const char *text_of(const Records *records, Arena *arena, const char *path)
{
    const char *moved = map_get(&records->moved, path);
    Text text = {.arena = arena};
    file_read(moved ? moved : path, (size_t)1 << 30, &text);
    return text_string(&text);
}

static List lines_of(const Records *records, Arena *arena, const char *path)
{
    List lines = {0};
    List all = string_split(arena, text_of(records, arena, path), "\r\n");
    FOR_EACH (const char, line, &all)
        list_add(arena, &lines, *line ? line : NULL);
    return lines;
}

/* The first field of a line of CSV. */
static const char *first_field(Arena *arena, const char *line)
{
    if (*line != '"')
        return string_slice(arena, line, strcspn(line, ","));
    Text field = {.arena = arena};
    for (line++; *line && (*line != '"' || *++line == '"'); line++)
        text_add_bytes(&field, line, 1);
    return text_string(&field);
}

static bool read_wheel(Records *records, Arena *scratch, Record *record)
{
    const char *tool = text_of(records, scratch, path_join(scratch, record->path, "INSTALLER"));
    const List *owners = records_of_file(records, path_join(scratch, record->path, "METADATA"));
    if (after_prefix(tool, "conda") && owners->count) {
        Record *owner = (Record *)((const RecordedFile *)owners->items[0])->owner;
        list_add(records->arena, &owner->wheel_names, record->name);
        return false;
    }
    const char *site = path_parent(scratch, record->path);
    record->file_list = path_join(records->arena, record->path, "RECORD");
    List lines = lines_of(records, scratch, record->file_list);
    FOR_EACH (const char, line, &lines) {
        RecordedFile *file =
            add_file(records, record, path_join(scratch, site, first_field(scratch, line)));
        const char *size = strrchr(line, ',');
        const char *hash = strstr(line, ",sha256=");
        if (file && size && is_digit(size[1]))
            file->size = (int64_t)strtoull(size + 1, NULL, 10);
        if (file && hash)
            file->digest = hash_string(hash);
    }
    add_tree(records, record, record->path);
    return true;
}

static bool read_conda(Records *records, Arena *scratch, Record *record)
{
    Arena *arena = records->arena;
    const char *prefix = path_parent(scratch, path_parent(scratch, record->path));
    const cJSON *json = json_parse(scratch, text_of(records, scratch, record->path));
    const char *build = strrchr(record->path, '-') + 1;
    record->build = string_slice(arena, build, strlen(build) - strlen(".json"));
    record->url = json_text(json, "url") ? string_copy(arena, json_text(json, "url")) : NULL;
    FOR_EACH_JSON (file, json_member(json, "files"))
        if (cJSON_IsString(file))
            add_file(records, record, path_join(scratch, prefix, file->valuestring));
    add_file(records, record, record->path);
    return true;
}

/* NAME[-VERSION[-pyX.Y]].egg-info. With no list of files, installers go by its top-level names. */
static bool read_egg(Records *records, Arena *scratch, Record *record)
{
    Arena *arena = records->arena;
    if (map_get(&records->holders, record->path) || map_get(&records->files, record->path))
        return false;
    const char *base = path_base(record->path);
    const char *stem = string_slice(scratch, base, (size_t)(strrchr(base, '.') - base));
    List parts = string_split(arena, stem, ends_with(base, ".egg-link") ? "" : "-");
    if (!parts.count)
        return false;
    record->name = package_name(arena, parts.items[0], strlen(parts.items[0]));
    record->version = parts.count > 1 ? parts.items[1] : "";
    const char *list = path_join(arena, record->path, "installed-files.txt");
    List files = lines_of(records, scratch, list);
    record->file_list = files.count ? list : record->path;
    FOR_EACH (const char, file, &files)
        add_file(records, record, path_join(scratch, record->path, file));
    List tops = lines_of(records, scratch, path_join(scratch, record->path, "top_level.txt"));
    FOR_EACH (const char, top, files.count ? &(List){0} : &tops) {
        const char *path = path_join(scratch, path_parent(scratch, record->path), path_base(top));
        add_tree(records, record, is_directory(path) ? path : format(scratch, "%s.py", path));
    }
    add_tree(records, record, record->path);
    return true;
}

static bool kind_of(const Records *records, Arena *arena, const char *path, RecordKind *kind)
{
    /* pip renames what it is about to replace, to start with ~. */
    if (*path_base(path) == '~')
        return false;
    *kind = ends_with(path, ".json")        ? RECORD_CONDA
            : ends_with(path, ".dist-info") ? RECORD_WHEEL
                                            : RECORD_EGG;
    if (*kind == RECORD_CONDA)
        return ends_with(path_parent(arena, path), "/conda-meta");
    return (*kind == RECORD_WHEEL || ends_with(path, ".egg-info") || ends_with(path, ".egg") ||
            ends_with(path, ".egg-link")) &&
           list_has_string(&records->sites, path_parent(arena, path));
}

static void read_kind(Records *records, const List *paths, RecordKind wanted,
                      bool (*read)(Records *, Arena *, Record *))
{
    Arena scratch = {0};
    FOR_EACH (const char, path, paths) {
        RecordKind kind;
        arena_reset(&scratch);
        if (!kind_of(records, &scratch, path, &kind) || kind != wanted)
            continue;
        const Package *package = package_from_path(records->arena, path);
        Record *record = ARENA_NEW(records->arena, Record);
        if (!record || (!package && kind != RECORD_EGG))
            continue;
        *record = (Record){kind, package ? package->name : NULL,
                           package ? package->version_text : NULL, .path = path, .file_list = path};
        if (!read(records, &scratch, record))
            continue;
        FileStatus status;
        if (link_status(record->file_list, &status) == 0)
            record->installed = status.modified;
        list_add(records->arena, &records->packages, record);
    }
    arena_release(&scratch);
}

void records_read(Records *records, const List *paths)
{
    /* conda's come first, as they tell which of the others are only their parts. */
    read_kind(records, paths, RECORD_CONDA, read_conda);
    read_kind(records, paths, RECORD_WHEEL, read_wheel);
    read_kind(records, paths, RECORD_EGG, read_egg);
}

List records_candidates(Arena *arena, const List *sites, const char *prefix)
{
    List directories = {0};
    list_add_all(arena, &directories, sites);
    if (prefix)
        list_add(arena, &directories, path_real(arena, path_join(arena, prefix, "conda-meta")));
    List paths = {0};
    FOR_EACH (const char, directory, &directories) {
        const Listing *listing = directory_list(&(Listings){.arena = arena}, directory);
        for (const char *name = NULL; (name = listing_next(listing, name));)
            list_add(arena, &paths, path_join(arena, directory, name));
    }
    return paths;
}

const List *records_of_file(const Records *records, const char *path)
{
    static const List none;
    const List *listings = map_get(&records->files, path);
    return listings ? listings : &none;
}

List records_named(const Records *records, const char *name)
{
    Arena *arena = records->arena;
    List found = {0};
    name = package_name(arena, name, strlen(name));
    FOR_EACH (const Record, record, &records->packages)
        if (equal(package_name(arena, record->name, strlen(record->name)), name))
            list_add(arena, &found, record);
    return found;
}

const char *record_text(Arena *arena, const Record *record)
{
    return *record->version ? format(arena, "%s %s", record->name, record->version) : record->name;
}
