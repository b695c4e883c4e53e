/* Treats its own process badly, and then loads a library: abuse HOW NAME [PATH]. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 32,
    ROUNDS = 50,
    SMALL_STACK = 128 * 1024, /* the least that aarch64 allows */
};

static const char *name;
static const char *path;

static void show(const char *library)
{
    struct link_map *map = NULL;
    void *handle = dlopen(library, RTLD_NOW);
    if (handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0)
        printf("step opened %s\n", map->l_name);
    else
        puts("step failed");
    fflush(stdout);
}

static void cycle(long rounds)
{
    while (rounds--) {
        void *handle = dlopen(rounds % 2 ? name : path, RTLD_NOW);
        if (!handle || dlclose(handle) != 0)
            exit(3);
    }
}

static void *churn(void *unused)
{
    cycle(ROUNDS);
    return unused;
}

static void in_threads(void)
{
    pthread_t threads[THREADS];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, SMALL_STACK);
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], &small, churn, NULL) != 0)
            exit(4);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void in_children(int count)
{
    for (int i = 0; i < count; i++) {
        if (fork() == 0) {
            cycle(ROUNDS);
            _exit(0);
        }
    }
    for (int status; wait(&status) > 0;)
        if (status != 0)
            exit(5);
}

/* Address space, and so any page that could be touched. */
static long mapped_pages(void)
{
    char text[64] = "";
    int fd = open("/proc/self/statm", O_RDONLY);
    if (read(fd, text, sizeof text - 1) <= 0)
        exit(6);
    close(fd);
    return strtol(text, NULL, 10);
}

static void set_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    getrlimit(resource, &limit);
    limit.rlim_cur = value;
    setrlimit(resource, &limit);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    const char *how = argv[1];
    name = argv[2];
    path = argv[argc - 1];

    if (!strcmp(how, "threads")) {
        in_threads();
    } else if (!strcmp(how, "fork")) {
        in_children(64);
    } else if (!strcmp(how, "cycles")) {
        puts("step growth");
        cycle(1000);
        long before = mapped_pages();
        cycle(100000);
        printf("step %ld\n", mapped_pages() - before);
    } else if (!strcmp(how, "overwrite")) {
        for (char **variable = environ; *variable; variable++)
            memset(*variable, 'x', strlen(*variable));
        memset(argv[0], 'x', strlen(argv[0]));
        clearenv();
    } else if (!strcmp(how, "reuse")) {
        close(STDERR_FILENO);
        if (open("data", O_WRONLY | O_CREAT, 0600) != STDERR_FILENO)
            return 7;
    } else if (!strcmp(how, "rmdir")) {
        if (rmdir("../doomed") != 0)
            return 8;
    } else if (!strcmp(how, "file-limit")) {
        set_limit(RLIMIT_FSIZE, 0);
    } else if (!strcmp(how, "descriptors")) {
        set_limit(RLIMIT_NOFILE, 4);
    }
    show(name);
    if (path != name)
        show(path);
    return 0;
}
