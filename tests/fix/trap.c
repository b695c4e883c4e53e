/* Preloaded into a real installer, to stop it half way: as it creates a file whose path has
 * $TRAP_FILE in it; or with $TRAP_COUNT, at that one of all its changes to such paths. With
 * $TRAP_FIX it stops cudaaudit instead. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* $TRAP_SIGNAL goes to the installer's parent, or if it is negative, to the installer. Without one,
 * the disk is full. */
static int springs(const char *path, int creates)
{
    static atomic_long changes;
    const char *file = getenv("TRAP_FILE");
    const char *count = getenv("TRAP_COUNT");
    const char *signal = getenv("TRAP_SIGNAL");
    int is_fix = !strcmp(program_invocation_short_name, "cudaaudit");
    if (!file || is_fix != !!getenv("TRAP_FIX") || !strstr(path, file) ||
        (count ? ++changes < strtol(count, NULL, 10) : !creates))
        return 0;
    if (signal) {
        int number = (int)strtol(signal, NULL, 10);
        kill(number < 0 ? getpid() : getppid(), abs(number));
        sleep(60);
    }
    errno = ENOSPC;
    return 1;
}

int linkat(int fromfd, const char *from, int tofd, const char *to, int flags)
{
    __typeof__(linkat) *real = dlsym(RTLD_NEXT, "linkat");
    return springs(to, 1) ? -1 : real(fromfd, from, tofd, to, flags);
}

int open64(const char *file, int oflag, ...)
{
    va_list rest;
    va_start(rest, oflag);
    int mode = va_arg(rest, int);
    va_end(rest);
    __typeof__(open64) *real = dlsym(RTLD_NEXT, "open64");
    return oflag & O_CREAT && springs(file, 1) ? -1 : real(file, oflag, mode);
}

int rename(const char *old, const char *new)
{
    __typeof__(rename) *real = dlsym(RTLD_NEXT, "rename");
    return springs(new, 1) ? -1 : real(old, new);
}

int unlink(const char *name)
{
    __typeof__(unlink) *real = dlsym(RTLD_NEXT, "unlink");
    return springs(name, 0) ? -1 : real(name);
}
