#include "cli/common/saving.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/sys.h"
#include "base/text.h"
#include "cli/common/output.h"
#include "cli/common/tree.h"
#include "host/files.h"
#include "host/links.h"
#include "host/listing.h"

/* Returns 0 or an errno. Like the old file, if there is one. */
static int create(const char *path, const char *content, size_t size, const struct stat *old)
{
    signal(SIGXFSZ, SIG_IGN);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0)
        return errno;
    /* Only root can give a file away; for others it becomes theirs. */
    bool sound =
        !old || ((fchown(fd, old->st_uid, old->st_gid) == 0 || errno == EPERM || errno == EINVAL) &&
                 fchmod(fd, old->st_mode & 07777) == 0);
    for (size_t left = size ? size : strlen(content); sound && left;) {
        ssize_t written = write(fd, content, left);
        sound = written > 0;
        content += sound ? written : 0;
        left -= sound ? (size_t)written : 0;
    }
    int error = sound && fsync(fd) == 0 ? 0 : errno;
    if (close(fd) != 0 && !error)
        error = errno;
    if (error)
        unlink(path);
    return error;
}

static bool check(const char *path, int error)
{
    if (error)
        complain("cannot write %s: %s", path, strerror(error));
    return !error;
}

bool save_new(const char *path, const char *content)
{
    return check(path, create(path, content, 0, NULL));
}

static void remove_if_empty(Arena *arena, const char *directory)
{
    while (rmdir(directory) == 0)
        directory = path_parent(arena, directory);
}

const char *read_for_change(Arena *arena, const char *path, bool *failed)
{
    Text text = {.arena = arena};
    int error = file_read(path, (size_t)1 << 20, &text);
    bool is_text = strlen(text_string(&text)) == text.length;
    if (error != -ENOENT && (error || !is_text)) {
        complain("cannot read %s: %s", path, error ? sys_error_text(error) : "it is not text");
        *failed = true;
    }
    return error || !is_text ? NULL : text_string(&text);
}

/* A killed command leaves PATH.PID~. */
static void remove_stale_drafts(Arena *arena, const char *path)
{
    path = path_follow(arena, path);
    const char *directory = path_parent(arena, path);
    const char *stem = format(arena, "%s.", path_base(path));
    const Listing *listing = directory_list(&(Listings){.arena = arena}, directory);
    for (const char *name = NULL; (name = listing_next(listing, name));) {
        const char *rest = after_prefix(name, stem);
        int pid = rest ? read_number(&rest) : -1;
        if (pid > 0 && equal(rest, "~") && (pid == getpid() || (kill(pid, 0) && errno == ESRCH)))
            unlink(path_join(arena, directory, name));
    }
}

void plan_change(Arena *arena, List *changes, Change change)
{
    remove_stale_drafts(arena, change.path);
    if (!equal_or_both_null(change.earlier, change.content))
        list_add(arena, changes, ARENA_COPY(arena, change));
}

static bool write_draft(Arena *arena, Change *change)
{
    change->path = path_follow(arena, change->path);
    make_parents(arena, change->path);
    struct stat old;
    const char *draft = format(arena, "%s.%d~", change->path, getpid());
    int error =
        create(draft, change->content, change->size, stat(change->path, &old) == 0 ? &old : NULL);
    change->draft = error ? NULL : draft;
    return check(change->path, error);
}

bool save_changes(Arena *arena, const List *changes)
{
    /* Ctrl-C waits, so as to leave neither a draft nor half of the changes. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigdelset(&all, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &all, &before);

    bool sound = true;
    FOR_EACH (Change, change, changes)
        sound = sound && (!change->content || write_draft(arena, change));
    FOR_EACH (const Change, change, changes) {
        if (sound) {
            int result = change->draft ? rename(change->draft, change->path) : unlink(change->path);
            sound = check(change->path, result == 0 ? 0 : errno);
        }
        if (!sound && change->draft)
            unlink(change->draft);
        if (!change->keeps_directory)
            remove_if_empty(arena, path_parent(arena, change->path));
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return sound;
}
