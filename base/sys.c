#include "base/sys.h"

#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <time.h>

long sys_call6(long number, long a, long b, long c, long d, long e, long f)
{
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return result;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
#else
#error "cudaaudit supports x86-64 and aarch64"
#endif
}

static uint64_t signal_bit(int signal)
{
    return UINT64_C(1) << (signal - 1);
}

long sys_write_quietly(int fd, const void *bytes, size_t size)
{
    uint64_t fatal = signal_bit(SIGPIPE) | signal_bit(SIGXFSZ);
    uint64_t mask = 0;
    uint64_t pending = 0;
    SYS(rt_sigprocmask, SIG_BLOCK, &fatal, &mask, sizeof mask);
    SYS(rt_sigpending, &pending, sizeof pending);

    long written;
    do
        written = SYS(write, fd, bytes, size);
    while (written == -EINTR);

    /* Take back the signal that this write raised, but not one that the program had coming. */
    uint64_t raised = fatal & ~pending;
    if (written == -EPIPE || written == -EFBIG) {
        struct timespec now = {0};
        SYS(rt_sigtimedwait, &raised, NULL, &now, sizeof raised);
    }
    SYS(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return written;
}

const char *sys_error_text(long error)
{
    switch (-error) {
    case ENOENT:
        return "no such file or directory";
    case EACCES:
    case EPERM:
        return "permission denied";
    case ENOTDIR:
        return "part of the path is not a directory";
    case EISDIR:
        return "it is a directory";
    case ENODEV:
    case ENXIO:
        return "not a regular file";
    case ELOOP:
        return "too many symbolic links";
    case ENAMETOOLONG:
        return "the name is too long";
    case EFBIG:
        return "the file is too large";
    case ENOSPC:
    case EDQUOT:
        return "no space left on the device";
    case EROFS:
        return "read-only file system";
    case ENOMEM:
        return "out of memory";
    case EMFILE:
    case ENFILE:
        return "too many open files";
    case ESTALE:
        return "stale file handle";
    case EINTR:
        return "interrupted again and again";
    case ENOSYS:
        return "a system call is not allowed";
    default:
        return "input or output failed";
    }
}
