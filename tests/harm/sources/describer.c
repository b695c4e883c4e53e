/* Prints all that a process can learn of how it was started, then has a child do the same. */
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* As Go's runtime finds it. */
static unsigned long aux_past(char **envp, unsigned long type)
{
    while (*envp)
        envp++;
    for (const Elf64_auxv_t *entry = (void *)(envp + 1); entry->a_type != AT_NULL; entry++)
        if (entry->a_type == type)
            return entry->a_un.a_val;
    return 0;
}

static void print_strings(const char *who, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char *string = NULL;
    size_t capacity = 0;
    while (getdelim(&string, &capacity, '\0', file) > 0)
        if (*string)
            printf("%s %s %s\n", who, path, string);
    free(string);
    fclose(file);
}

static void describe(const char *who, char **argv, char **envp)
{
    char comm[17] = "";
    prctl(PR_GET_NAME, comm);
    printf("%s comm %s\n", who, comm);
    printf("%s execfn %s\n", who, (const char *)getauxval(AT_EXECFN));
    printf("%s auxv %d\n", who, aux_past(envp, AT_PHDR) == getauxval(AT_PHDR));
    for (; *argv; argv++)
        printf("%s argv %s\n", who, *argv);
    for (char **entry = environ; *entry; entry++)
        printf("%s environ %s\n", who, *entry);
    for (int fd = 0; fd < 256; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            printf("%s descriptor %d %d\n", who, fd, fcntl(fd, F_GETFD));
    print_strings(who, "/proc/self/cmdline");
    print_strings(who, "/proc/self/environ");
}

int main(int argc, char **argv, char **envp)
{
    if (argc == 2 && strcmp(argv[1], "--child") == 0) {
        describe("child", argv, envp);
        return 0;
    }
    printf("pid %d\n", getpid());
    describe("parent", argv, envp);
    fflush(stdout);

    char *child[] = {getenv("CHILD"), "--child", NULL};
    pid_t pid;
    int status = 0;
    if (child[0] && (posix_spawn(&pid, child[0], NULL, NULL, child, environ) != 0 ||
                     waitpid(pid, &status, 0) < 0))
        return 1;
    return status != 0;
}
