#include "cli/fix/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "host/files.h"
#include "host/links.h"

static void list_one(Arena *arena, const char *directory, List *entries)
{
    DIR *stream = opendir(directory);
    for (const struct dirent *item; stream && (item = readdir(stream));) {
        struct stat status;
        if (equal(item->d_name, ".") || equal(item->d_name, "..") ||
            fstatat(dirfd(stream), item->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        TreeEntry *entry = ARENA_NEW(arena, TreeEntry);
        if (entry)
            *entry = (TreeEntry){
                path_join(arena, directory, item->d_name), status.st_mode, (uint64_t)status.st_size,
                (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec};
        list_add(arena, entries, entry);
    }
    if (stream)
        closedir(stream);
}

void tree_list(Arena *arena, const char *directory, List *entries)
{
    size_t next = entries->count;
    list_one(arena, directory, entries);
    for (; next < entries->count; next++) {
        const TreeEntry *entry = entries->items[next];
        if (S_ISDIR(entry->mode))
            list_one(arena, entry->path, entries);
    }
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

bool tree_remove(const char *directory)
{
    return nftw(directory, remove_one, 16, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT;
}

bool make_parents(Arena *arena, const char *path)
{
    const char *parent = path_parent(arena, path);
    return is_directory(parent) || equal(parent, path) ||
           (make_parents(arena, parent) && mkdir(parent, 0777) == 0);
}

static bool copy_file(const char *from, const char *to, const struct stat *status)
{
    int source = open(from, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int copy = source < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    ssize_t sent = copy < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(copy, source, NULL, (size_t)1 << 30);
    bool sound = sent == 0 && fchmod(copy, status->st_mode & 07777) == 0 &&
                 futimens(copy, (struct timespec[]){status->st_atim, status->st_mtim}) == 0;
    int error = errno;
    if (copy >= 0 && close(copy) != 0 && sound) {
        sound = false;
        error = errno;
    }
    if (source >= 0)
        close(source);
    errno = error;
    return sound;
}

bool link_or_copy(Arena *arena, const char *from, const char *to)
{
    struct stat status;
    if (linkat(AT_FDCWD, from, AT_FDCWD, to, 0) == 0)
        return true;
    if (lstat(from, &status) != 0)
        return false;
    const char *target = S_ISLNK(status.st_mode) ? path_link(arena, from) : NULL;
    return target ? symlink(target, to) == 0 : copy_file(from, to, &status);
}
