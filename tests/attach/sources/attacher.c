/* attacher MODULE CALIBRATIONS STEP...: does what the steps say, and prints a line for each.
 *
 *   attach       prints why not, or "attached", and the offsets of the loader's words that changed
 *   filter       sets a seccomp filter that kills the process if it calls execve or makes a pipe
 *   busy NAME    starts threads that keep opening and closing a library
 *   open NAME, isolated NAME, inside NAME, close, stays NAME
 */
#include <dlfcn.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void attach(const char *module, const char *calibrations)
{
    const char *(*function)(const char *) =
        (const char *(*)(const char *))dlsym(dlopen(module, RTLD_NOW), "cudaaudit_attach");
    const long *state = dlvsym(RTLD_DEFAULT, "_rtld_global_ro", "GLIBC_PRIVATE");
    Dl_info info;
    const Elf64_Sym *symbol;
    long before[512];
    if (!dladdr1(state, &info, (void **)&symbol, RTLD_DL_SYMENT) || symbol->st_size > sizeof before)
        _exit(2);
    memcpy(before, state, symbol->st_size);
    const char *cause = function(calibrations);
    printf("step %s", cause ? cause : "attached");
    for (size_t i = 0; i < symbol->st_size / sizeof *state; i++)
        if (state[i] != before[i])
            printf(" %zu", i * sizeof *state);
    puts("");
}

static void filter(void)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_execve, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pipe2, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
    };
    struct sock_fprog program = {sizeof code / sizeof *code, code};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
        _exit(77);
}

static volatile int cycles;

static void *keep_busy(void *name)
{
    for (void *library; (library = dlopen(name, RTLD_NOW)); cycles++)
        dlclose(library);
    _exit(3);
}

static void *report(void *handle)
{
    struct link_map *map = NULL;
    if (handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0)
        printf("step %s\n", map->l_name);
    else
        puts("step failed");
    return handle;
}

int main(int argc, char **argv)
{
    void *current = NULL;
    int busy = 0;
    for (int i = 3; i < argc; i++) {
        char *word = strchr(argv[i], ' ');
        word = word ? word + 1 : argv[i];
        pthread_t thread;
        if (!strcmp(argv[i], "attach"))
            attach(argv[1], argv[2]);
        else if (!strcmp(argv[i], "filter"))
            filter();
        else if (!strcmp(argv[i], "close") && current)
            dlclose(current);
        else if (!strncmp(argv[i], "open", 4))
            current = report(dlopen(word, RTLD_NOW));
        else if (!strncmp(argv[i], "isolated", 8))
            current = report(dlmopen(LM_ID_NEWLM, word, RTLD_NOW));
        else if (!strncmp(argv[i], "inside", 6))
            report(((void *(*)(const char *))dlsym(current, "stand_in_open"))(word));
        else if (!strncmp(argv[i], "stays", 5))
            report(dlopen(word, RTLD_NOW | RTLD_NOLOAD));
        else
            busy |= !pthread_create(&thread, NULL, keep_busy, word);
        for (int first = cycles; busy && cycles - first < 10;)
            usleep(100);
    }
    fflush(stdout);
    _exit(0);
}
