#include "cli/installers/project_copy.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "cli/common/output.h"
#include "cli/common/saving.h"
#include "cli/common/tree.h"
#include "host/files.h"
#include "host/listing.h"

enum {
    /* How far a project may reach for a path such as ../../wheels. */
    LEVELS_ABOVE_PROJECT = 3
};

static const char byte_order_mark[] = "\xef\xbb\xbf";

static const char *path_in(const ProjectCopy *copy, const char *path)
{
    return format(copy->arena, "%s%s", copy->root, path);
}

static bool copy_text(ProjectCopy *copy, const char *path)
{
    Text text = {.arena = copy->arena};
    int error = -file_read(path, (size_t)1 << 30, &text);
    if (error || !make_parents(copy->arena, path_in(copy, path))) {
        complain("cannot copy %s: %s", path, strerror(error ? error : errno));
        return false;
    }
    if (file_exists(path_in(copy, path)))
        return true;
    list_add(copy->arena, &copy->texts,
             ARENA_COPY(copy->arena,
                        (Change){path, .earlier = text_string(&text), .keeps_directory = true}));
    return save_new(path_in(copy, path), text_string(&text));
}

static void link_the_rest(const ProjectCopy *copy, Listings *listings, const char *directory)
{
    const Listing *listing = directory_list(listings, directory);
    for (const char *name = NULL; (name = listing_next(listing, name));) {
        /* Of pixi's own directory only the settings: it would write to its environments. */
        const char *from =
            path_join(copy->arena, directory, equal(name, ".pixi") ? ".pixi/config.toml" : name);
        const char *to = path_in(copy, from);
        if (!make_parents(copy->arena, to) || symlink(from, to) != 0)
            continue;
    }
}

bool project_copy_make(ProjectCopy *copy, const char *manifest, const List *files)
{
    Arena *arena = copy->arena;
    FOR_EACH (const char, file, files)
        if (!copy_text(copy, file))
            return false;
    const char *top = path_parent(arena, manifest);
    for (int level = 0; level < LEVELS_ABOVE_PROJECT; level++)
        top = path_parent(arena, top);
    Listings listings = {.arena = arena};
    FOR_EACH (const char, file, files)
        for (const char *at = file; at[1] && !equal(at, top) && path_within(at, top);) {
            at = path_parent(arena, at);
            link_the_rest(copy, &listings, at);
        }
    return true;
}

static const char *replaced(Arena *arena, const char *text, const char *old, const char *new)
{
    Text result = {.arena = arena};
    for (const char *at; (at = strstr(text, old)); text = at + strlen(old)) {
        text_add_bytes(&result, text, (size_t)(at - text));
        text_add(&result, new);
    }
    text_add(&result, text);
    return text_string(&result);
}

/* Some releases of uv name a local index by a path from the project, and so from the copy. */
static const char *with_paths_from_project(const ProjectCopy *copy, const char *file,
                                           const char *text)
{
    Arena *arena = copy->arena;
    const char *project = path_parent(arena, file);
    List pieces = string_split(arena, text, "\"");
    FOR_EACH (const char, piece, &pieces) {
        const char *target = after_prefix(piece, "../")
                                 ? path_tidy(arena, path_join(arena, path_in(copy, project), piece))
                                 : NULL;
        if (target && !path_within(target, copy->root))
            text = replaced(arena, text, format(arena, "\"%s\"", piece),
                            format(arena, "\"%s\"", path_relative(arena, target, project)));
    }
    return replaced(arena, text, copy->root, "");
}

void project_copy_read(const ProjectCopy *copy)
{
    Arena *arena = copy->arena;
    FOR_EACH (Change, change, &copy->texts) {
        const char *content = with_paths_from_project(
            copy, change->path, file_text(arena, path_in(copy, change->path), (size_t)1 << 30));
        const char *first_end = strchr(change->earlier, '\n');
        if (equal(content, change->earlier)) {
            change->content = change->earlier;
            continue;
        }
        if (first_end && first_end > change->earlier && first_end[-1] == '\r')
            content = replaced(arena, replaced(arena, content, "\r\n", "\n"), "\n", "\r\n");
        if (after_prefix(change->earlier, byte_order_mark) &&
            !after_prefix(content, byte_order_mark))
            content = format(arena, "%s%s", byte_order_mark, content);
        change->content = content;
    }
}
