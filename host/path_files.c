#include "host/path_files.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "host/files.h"
#include "host/listing.h"

enum {
    LARGEST_FILE = 256 * 1024
};

static void add(Arena *arena, List *added, const char *site, const char *directory, bool is_site)
{
    list_add(arena, added,
             ARENA_COPY(arena,
                        (AddedPath){
                            string_copy(arena, path_tidy(arena, path_join(arena, site, directory))),
                            is_site}));
}

/* A Python string that is a whole argument and has only the simplest escapes; else NULL. */
static const char *literal_argument(Arena *arena, const char *at)
{
    bool raw = *at == 'r';
    at += raw;
    char quote = *at++;
    if (quote != '"' && quote != '\'')
        return NULL;
    Text text = {.arena = arena};
    for (; *at != quote; at++) {
        if (*at == '\\' && !raw && (!*++at || !strchr("\\'\"", *at)))
            return NULL;
        if (!*at)
            return NULL;
        text_add_bytes(&text, at, 1);
    }
    return at[1] == ')' ? text.data : NULL;
}

/* uv, virtualenv's tools and people chain environments with this one call. */
static void read_code(Arena *arena, List *added, const char *site, const char *line)
{
    static const char call[] = "site.addsitedir(";
    for (const char *at = line; (at = strstr(at, call));) {
        const char *directory = literal_argument(arena, at += strlen(call));
        if (directory && *directory == '/')
            add(arena, added, site, directory, true);
    }
}

static void read_file(Machine *machine, Arena *arena, List *added, const char *site,
                      const char *name)
{
    Arena *scratch = &machine->scratch;
    Text content = {.arena = scratch};
    if (file_read(path_join(scratch, site, name), LARGEST_FILE, &content) != 0)
        return;
    List lines = string_split(scratch, without_bom(text_string(&content)), "\r\n");
    FOR_EACH (const char, line, &lines) {
        size_t length = strlen(line);
        while (length && (unsigned char)line[length - 1] <= ' ')
            length--;
        if (after_prefix(line, "import ") || after_prefix(line, "import\t"))
            read_code(arena, added, site, line);
        else if (length && *line != '#')
            add(arena, added, site, string_slice(scratch, line, length), false);
    }
}

List path_files_read(Machine *machine, Arena *arena, const char *site)
{
    List names = {0};
    const Listing *listing = directory_list(&machine->listings, site);
    for (const char *name = NULL; (name = listing_next(listing, name));) {
        if (*name == '.' || !ends_with(name, ".pth"))
            continue;
        list_add(&machine->scratch, &names, name);
        for (size_t at = names.count;
             at > 1 && strcmp(names.items[at - 2], names.items[at - 1]) > 0; at--) {
            void *later = names.items[at - 2];
            names.items[at - 2] = names.items[at - 1];
            names.items[at - 1] = later;
        }
    }
    List added = {0};
    FOR_EACH (const char, name, &names)
        read_file(machine, arena, &added, site, name);
    return added;
}
