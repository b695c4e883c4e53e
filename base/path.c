#include "base/path.h"

#include <string.h>

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_parent(Arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : string_slice(arena, path, (size_t)(slash - path));
}

const char *path_join(Arena *arena, const char *directory, const char *name)
{
    if (!directory || *name == '/')
        return name;
    size_t length = strlen(directory);
    size_t name_size = strlen(name) + 1;
    char *path = arena_alloc(arena, length + 1 + name_size);
    if (!path)
        return "";
    memcpy(path, directory, length + 1);
    if (length && path[length - 1] != '/')
        path[length++] = '/';
    memcpy(path + length, name, name_size);
    return path;
}

const char *path_step(Text *walked, const char *rest)
{
    const char *end = strchr(rest, '/');
    size_t length = end ? (size_t)(end - rest) : strlen(rest);
    if (length == 2 && after_prefix(rest, "..")) {
        const char *slash = strrchr(text_string(walked), '/');
        text_cut(walked, slash ? (size_t)(slash - walked->data) : 0);
    } else if (length > 1 || (length == 1 && *rest != '.')) {
        text_add(walked, "/");
        text_add_bytes(walked, rest, length);
    }
    return rest + length + (end != NULL);
}

const char *path_tidy(Arena *arena, const char *path)
{
    if (*path != '/')
        return path;
    Text walked = {.arena = arena};
    while (*path)
        path = path_step(&walked, path);
    return walked.length ? walked.data : "/";
}

const char *path_within(const char *path, const char *directory)
{
    const char *rest = after_prefix(path, directory);
    if (!rest || !*rest || ends_with(directory, "/"))
        return rest;
    return *rest == '/' ? rest + 1 : NULL;
}

const char *path_relative(Arena *arena, const char *path, const char *directory)
{
    Text text = {.arena = arena};
    for (directory = path_tidy(arena, directory);; directory = path_parent(arena, directory)) {
        const char *inside = path_within(path, directory);
        if (inside)
            return format(arena, "%s%s", text_string(&text), inside);
        if (*directory != '/' || !directory[1])
            return path;
        text_add(&text, "../");
    }
}

bool path_within_any(const char *path, const List *directories)
{
    FOR_EACH (const char, directory, directories)
        if (path_within(path, directory))
            return true;
    return false;
}
