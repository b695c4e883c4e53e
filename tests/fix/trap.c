/* Preloaded into a real installer, to stop it half way: as it creates the file $TRAP_FILE. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* $TRAP_SIGNAL goes to the installer's parent. Without one, the disk is full. */
static int springs(const char *path)
{
    const char *file = getenv("TRAP_FILE");
    const char *number = getenv("TRAP_SIGNAL");
    if (!file || !strcmp(program_invocation_short_name, "cudaaudit") || !strstr(path, file))
        return 0;
    if (number) {
        kill(getppid(), (int)strtol(number, NULL, 10));
        sleep(60);
    }
    errno = ENOSPC;
    return 1;
}

int linkat(int fromfd, const char *from, int tofd, const char *to, int flags)
{
    __typeof__(linkat) *real = dlsym(RTLD_NEXT, "linkat");
    return springs(to) ? -1 : real(fromfd, from, tofd, to, flags);
}

int open64(const char *file, int oflag, ...)
{
    va_list rest;
    va_start(rest, oflag);
    int mode = va_arg(rest, int);
    va_end(rest);
    __typeof__(open64) *real = dlsym(RTLD_NEXT, "open64");
    return oflag & O_CREAT && springs(file) ? -1 : real(file, oflag, mode);
}

int rename(const char *old, const char *new)
{
    __typeof__(rename) *real = dlsym(RTLD_NEXT, "rename");
    return springs(new) ? -1 : real(old, new);
}
