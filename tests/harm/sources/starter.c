/* Runs a program in a state that a shell would not: starter HOW PROGRAM ARGUMENT...
 * Descriptor 0 is closed and 7 is open. HOW is "renamed", "deleted", "secure", "confined" (it may
 * not exec again) or anything else. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* fexecve makes another system call, and still works. */
static int forbid_execve(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_execve, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

int main(int argc, char **argv)
{
    if (argc < 3 || dup2(STDIN_FILENO, 7) < 0)
        return 125;
    const char *how = argv[1];
    char *file = argv[2];
    int fd = open(file, O_RDONLY | O_CLOEXEC);
    close(STDIN_FILENO);
    if (strcmp(how, "renamed") == 0)
        argv[2] = "-another name";
    if (strcmp(how, "secure") == 0 && setresuid(65534, 0, 0) != 0)
        return 125;

    if (strcmp(how, "deleted") == 0 || strcmp(how, "confined") == 0) {
        if ((strcmp(how, "deleted") == 0 ? unlink(file) : forbid_execve()) != 0)
            return 125;
        fexecve(fd, argv + 2, environ);
    } else {
        execv(file, argv + 2);
    }
    perror(file);
    return 126;
}
