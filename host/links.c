#include "host/links.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <string.h>

#include "base/faults.h"
#include "base/path.h"
#include "base/text.h"
#include "host/files.h"

enum {
    MOST_LINKS = 40
};

const char *path_current(Arena *arena)
{
    char buffer[PATH_MAX];
    buffer[0] = '\0';
    if (SYS_RETRIED(getcwd, buffer, sizeof buffer) <= 0 || buffer[0] != '/')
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
    long length = SYS_RETRIED(readlinkat, AT_FDCWD, path, buffer, sizeof buffer);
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
        rest = path_step(&walked, rest);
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
