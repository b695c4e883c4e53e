#include "host/links.h"

#include <linux/limits.h>
#include <string.h>

#include "base/faults.h"
#include "base/path.h"
#include "base/text.h"
#include "host/files.h"
#include "host/root.h"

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
    return read_link(arena, root_locate(arena, path, false));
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
    const char *whole = path_absolute(arena, path);
    const char *real = *whole == '/' ? root_follow_links(arena, whole) : NULL;
    return real ? real : path;
}

const char *path_plain(Arena *arena, const char *path)
{
    const char *tidy = path_tidy(arena, path);
    if (!strstr(path, "/../") || same_path(path, tidy))
        return tidy;
    return path_join(arena, path_real(arena, path_parent(arena, path)), path_base(path));
}
