/* Raw system calls, for code that has no libc. Failures come back as -errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>

long sys_call6(long number, long a, long b, long c, long d, long e, long f);

/* SYS(openat, AT_FDCWD, path, flags): any call by name, with up to six arguments. */
#define SYS(...) SYS_WITH(sys_call6, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_WITH(call, name, a, b, c, d, e, f, ...) \
    call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* One write that raises no SIGPIPE or SIGXFSZ in the process. */
long sys_write_quietly(int fd, const void *bytes, size_t size);

/* A few words for a -errno. */
const char *sys_error_text(long error);
