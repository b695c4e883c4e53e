#include "path.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <string.h>

#include "files.h"
#include "sys.h"

enum {
    MOST_LINKS = 40
};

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

/* Moves `walked` by the first component of `rest`, and returns what is left of that. */
static const char *walk(Text *walked, const char *rest)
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
        path = walk(&walked, path);
    return walked.length ? walked.data : "/";
}

const char *path_within(const char *path, const char *directory)
{
    const char *rest = after_prefix(path, directory);
    if (!rest || !*rest || ends_with(directory, "/"))
        return rest;
    return *rest == '/' ? rest + 1 : NULL;
}

const char *path_current(Arena *arena)
{
    char buffer[PATH_MAX];
    buffer[0] = '\0';
    if (SYS(getcwd, buffer, sizeof buffer) <= 0 || buffer[0] != '/')
        return NULL;
    return string_copy(arena, buffer);
}

const char *path_absolute(Arena *arena, const char *path)
{
    return *path == '/' ? path : path_join(arena, path_current(arena), path);
}

const char *path_link(Arena *arena, const char *path)
{
    char buffer[PATH_MAX];
    long length = SYS(readlinkat, AT_FDCWD, path, buffer, sizeof buffer);
    return length > 0 ? string_slice(arena, buffer, (size_t)length) : NULL;
}

const char *path_follow(Arena *arena, const char *path)
{
    const char *target;
    for (int links = 0; links < MOST_LINKS && (target = path_link(arena, path)); links++)
        path = path_join(arena, path_parent(arena, path), target);
    return path;
}

const char *path_real(Arena *arena, const char *path)
{
    const char *rest = path_absolute(arena, path);
    if (*rest != '/')
        return path;
    Text walked = {.arena = arena};
    for (int links = 0; *rest;) {
        size_t before = walked.length;
        rest = walk(&walked, rest);
        const char *target = walked.length > before ? path_link(arena, walked.data) : NULL;
        if (!target)
            continue;
        if (++links > MOST_LINKS)
            return path;
        text_cut(&walked, *target == '/' ? 0 : before);
        rest = path_join(arena, target, *rest == '/' ? rest + 1 : rest);
    }
    return walked.length ? walked.data : "/";
}

const char *path_plain(Arena *arena, const char *path)
{
    const char *tidy = path_tidy(arena, path);
    if (!strstr(path, "/../") || same_path(path, tidy))
        return tidy;
    return path_join(arena, path_real(arena, path_parent(arena, path)), path_base(path));
}
