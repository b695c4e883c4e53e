/* Lets a command that was linked against a new glibc run on 2.28. The linker's --wrap sends each
 * call that would need a later symbol version here. tests/install/test_wheel.py notices new ones.
 */
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* 2.34 gave __libc_start_main a new version, and there the first is the same function. Earlier ones
 * run a program's constructors only through `init`, which new start files leave null, so the
 * command must have none. */
#if defined(__x86_64__)
__asm__(".symver first_libc_start_main, __libc_start_main@GLIBC_2.2.5");
#elif defined(__aarch64__)
__asm__(".symver first_libc_start_main, __libc_start_main@GLIBC_2.17");
#else
#error "cudaaudit supports x86-64 and aarch64"
#endif

int first_libc_start_main(void *program, int argc, char **argv, void *init, void *fini,
                          void *loader_fini, void *stack_end);

int __wrap___libc_start_main(void *program, int argc, char **argv, void *init, void *fini,
                             void *loader_fini, void *stack_end)
{
    return first_libc_start_main(program, argc, argv, init, fini, loader_fini, stack_end);
}

/* These became symbols in 2.33. On both processors glibc's structure is the kernel's. */
int __wrap_stat64(const char *path, struct stat *status)
{
    return (int)syscall(SYS_newfstatat, AT_FDCWD, path, status, 0);
}

int __wrap_lstat64(const char *path, struct stat *status)
{
    return (int)syscall(SYS_newfstatat, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

int __wrap_fstatat64(int directory, const char *path, struct stat *status, int flags)
{
    return (int)syscall(SYS_newfstatat, directory, path, status, flags);
}

/* From 2.38 the headers ask for C23's sscanf and strto*, which only add binary numbers. */
long first_strtol(const char *text, char **end, int base) __asm__("strtol");
unsigned long long first_strtoull(const char *text, char **end, int base) __asm__("strtoull");
int __isoc99_vsscanf(const char *input, const char *pattern, va_list arguments);

int __wrap___isoc23_sscanf(const char *input, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    int count = __isoc99_vsscanf(input, pattern, arguments);
    va_end(arguments);
    return count;
}

long __wrap___isoc23_strtol(const char *text, char **end, int base)
{
    return first_strtol(text, end, base);
}

unsigned long long __wrap___isoc23_strtoull(const char *text, char **end, int base)
{
    return first_strtoull(text, end, base);
}
