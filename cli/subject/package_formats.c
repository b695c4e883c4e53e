#include "cli/subject/package_formats.h"

#include <errno.h>
#include <string.h>

#include "base/path.h"
#include "base/requirements.h"
#include "base/sys.h"
#include "base/text.h"
#include "cli/common/json_reading.h"
#include "cli/common/tree.h"
#include "host/files.h"

enum {
    MOST_HEADER_BYTES = 256 << 10,
    MOST_RECORD_BYTES = 256 << 20,
};

/* NAME[-VERSION[-pyX.Y]].egg-info */
static Package *egg_at(Arena *arena, const char *path)
{
    const char *base = path_base(path);
    bool is_link = ends_with(base, ".egg-link");
    if (strchr("~.", *base) ||
        !(is_link || ends_with(base, ".egg-info") || ends_with(base, ".egg")))
        return NULL;
    const char *stem = string_slice(arena, base, (size_t)(strrchr(base, '.') - base));
    List parts = string_split(arena, stem, is_link ? "" : "-");
    const char *name = package_name(arena, parts.items[0], strlen(parts.items[0]));
    const char *version = parts.count > 1 ? parts.items[1] : "";
    return ARENA_COPY(arena, (Package){name, NO_VERSION, version, path, FORMAT_EGG});
}

Package *package_at(Arena *arena, const char *path)
{
    Package *package = package_from_path(arena, path);
    if (!package)
        return egg_at(arena, path);
    return ends_with(path_parent(arena, path), "/conda-meta") == (package->format == FORMAT_CONDA)
               ? package
               : NULL;
}

/* `error` gets 0 or -errno, unless it is NULL. */
static const char *text_at(const PackageReader *reader, const char *path, size_t limit, int *error)
{
    const char *moved = reader->moved ? map_get(reader->moved, path) : NULL;
    Text text = {.arena = reader->scratch};
    int result = file_read(moved ? moved : path, limit, &text);
    if (error)
        *error = strlen(text_string(&text)) < text.length ? -EILSEQ : result;
    for (char *at = text.length && !strchr(text.data, '\n') ? text.data : NULL;
         at && (at = strchr(at, '\r'));)
        *at = '\n';
    return without_bom(text_string(&text));
}

static List lines_at(const PackageReader *reader, const char *path)
{
    List lines = {0};
    List all =
        string_split(reader->scratch, text_at(reader, path, MOST_RECORD_BYTES, NULL), "\r\n");
    FOR_EACH (const char, line, &all)
        list_add(reader->scratch, &lines, *line ? line : NULL);
    return lines;
}

static void add_file(const PackageReader *reader, PackageContents *contents, const char *path)
{
    if (path)
        list_add(reader->scratch, &contents->files,
                 ARENA_COPY(reader->scratch, (RecordEntry){path, "", -1}));
}

static void read_wheel(const PackageReader *reader, Package *package, PackageContents *contents)
{
    Arena *scratch = reader->scratch;
    List tool = lines_at(reader, path_join(scratch, package->metadata, "INSTALLER"));
    package->installer = tool.count ? string_copy(reader->arena, tool.items[0]) : "";
    package->file_list = path_join(reader->arena, package->metadata, "RECORD");
    int error;
    contents->files = record_entries(
        scratch, text_at(reader, package->file_list, MOST_RECORD_BYTES, &error), NULL);
    if (error == -EILSEQ)
        package->damage = "its RECORD is not UTF-8";
    /* conda's own record has the dependencies of what conda installed, under conda's names. */
    if (package_is_part_of_condas(package))
        return;
    const char *fields = text_at(reader, path_join(scratch, package->metadata, "METADATA"),
                                 MOST_HEADER_BYTES, &error);
    contents->requirements = metadata_values(scratch, fields, "Requires-Dist");
    if (strstr(fields, "\n\nRequires-Dist:") || strstr(fields, "\n\r\nRequires-Dist:"))
        package->damage = "an empty line in its METADATA hides some, from pip as well";
    if (!metadata_values(scratch, fields, "Name").count && error != -ENOENT)
        package->damage = error && error != -EFBIG && error != -EILSEQ ? sys_error_text(error)
                                                                       : "its METADATA has no Name";
}

static void read_conda(const PackageReader *reader, Package *package, PackageContents *contents)
{
    int error;
    const cJSON *json = json_parse(
        reader->scratch, text_at(reader, package->metadata, MOST_RECORD_BYTES, &error), NULL);
    if (!cJSON_IsObject(json))
        package->damage = error ? sys_error_text(error) : "its record is not JSON";
    package->home = path_parent(reader->arena, package->home);
    package->url =
        json_text(json, "url") ? string_copy(reader->arena, json_text(json, "url")) : NULL;
    FOR_EACH_JSON (line, json_member(json, "depends"))
        list_add(reader->scratch, &contents->requirements, cJSON_GetStringValue(line));
    FOR_EACH_JSON (file, json_member(json, "files"))
        add_file(reader, contents, cJSON_GetStringValue(file));
}

/* With no list of files, installers go by its top-level names. */
static void read_egg(const PackageReader *reader, Package *package, PackageContents *contents)
{
    Arena *scratch = reader->scratch;
    const char *list = path_join(reader->arena, package->metadata, "installed-files.txt");
    List files = lines_at(reader, list);
    FOR_EACH (const char, file, &files)
        add_file(reader, contents, path_join(scratch, package->metadata, file));
    if (files.count) {
        package->file_list = list;
        return;
    }
    List names = lines_at(reader, path_join(scratch, package->metadata, "top_level.txt"));
    FOR_EACH (const char, name, &names) {
        const char *top = path_join(scratch, package->home, path_base(name));
        List entries = {0};
        tree_list(scratch, top, &entries);
        add_file(reader, contents, is_directory(top) ? top : format(scratch, "%s.py", top));
        FOR_EACH (const TreeEntry, entry, &entries)
            add_file(reader, contents, entry->path);
    }
}

PackageContents package_read(const PackageReader *reader, Package *package)
{
    static void (*const readers[])(const PackageReader *, Package *, PackageContents *) = {
        [FORMAT_WHEEL] = read_wheel, [FORMAT_EGG] = read_egg, [FORMAT_CONDA] = read_conda};
    PackageContents contents = {0};
    package->home = path_parent(reader->arena, package->metadata);
    package->file_list = package->metadata;
    package->installer = "";
    readers[package->format](reader, package, &contents);
    FileStatus status;
    package->installed = link_status(package->file_list, &status) == 0 ? status.modified : 0;
    return contents;
}

bool package_is_part_of_condas(const Package *package)
{
    return after_prefix(package->installer, "conda");
}

const char *package_text(Arena *arena, const Package *package)
{
    return format(arena, "%s%s%s", package->name, *package->version_text ? " " : "",
                  package->version_text);
}
