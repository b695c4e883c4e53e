#include "base/faults.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

enum {
    TRIES = 3,
    TRIES_WHEN_INTERRUPTED = 64,
};

static long noted;
static void (*on_no_memory)(void);

static bool may_pass(long result)
{
    static const short errors[] = {EINTR,        EAGAIN,   EBUSY,        EMFILE,    ENFILE,
                                   ENOMEM,       ENOBUFS,  EIO,          EREMOTEIO, ESTALE,
                                   ETIMEDOUT,    ENOTCONN, ECONNABORTED, ESHUTDOWN, EHOSTDOWN,
                                   EHOSTUNREACH, ENOSYS};
    for (size_t i = 0; result < 0 && i < sizeof errors / sizeof *errors; i++)
        if (result == -errors[i])
            return true;
    return false;
}

long sys_call_retried(long number, long a, long b, long c, long d, long e, long f)
{
    for (int tries = 1;; tries++) {
        long result = sys_call6(number, a, b, c, d, e, f);
        if (!may_pass(result))
            return result;
        if (tries >= (result == -EINTR ? TRIES_WHEN_INTERRUPTED : TRIES)) {
            fault_note(result);
            return result;
        }
    }
}

void *sys_map_memory(size_t size)
{
    long address =
        SYS_RETRIED(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    return address < 0 ? NULL : (void *)address;
}

int sys_open(const char *path, int flags)
{
    return (int)SYS_RETRIED(openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY,
                            0666);
}

void fault_note(long error)
{
    if (!noted || error == -ENOMEM)
        noted = error;
    if (error == -ENOMEM && on_no_memory)
        on_no_memory();
}

void faults_on_no_memory(void (*handler)(void))
{
    on_no_memory = handler;
}

long fault_noted(void)
{
    return noted;
}

void faults_clear(void)
{
    noted = 0;
}
