/* race exit|fork ROUNDS LIBRARY WANTED
 *
 * Prints how many rounds ended in each way. Each is a child in which one thread loads the library
 * while the other exits, or forks a grandchild that loads it too and must get the file WANTED. */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "loader_state.h"

typedef enum {
    WELL,
    WRONG_FILE,
    CRASHED,
    GLIBC_GAVE_UP,
} Ending;

static const char *library;
static volatile int has_begun;

static void *load(void *for_ever)
{
    has_begun = 1;
    do {
        void *handle = dlopen(library, RTLD_NOW);
        if (handle && for_ever)
            dlclose(handle);
        /* Or the exit could wait long for the loader's lock. */
        usleep(1);
    } while (for_ever);
    return NULL;
}

static long nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static Ending ending_of_child(void)
{
    int status;
    wait(&status);
    if (WIFSIGNALED(status))
        return WTERMSIG(status) == SIGALRM ? GLIBC_GAVE_UP : CRASHED;
    return WEXITSTATUS(status) == 127 ? GLIBC_GAVE_UP : (Ending)WEXITSTATUS(status);
}

static Ending play(int exits, long delay, const char *wanted)
{
    pthread_t thread;
    pthread_create(&thread, NULL, load, exits ? &thread : NULL);
    while (!has_begun)
        sched_yield();
    for (long end = nanoseconds() + delay; nanoseconds() < end;)
        continue;
    if (exits)
        exit(WELL);
    if (fork() != 0)
        return ending_of_child();
    if (loader_is_mapping())
        return GLIBC_GAVE_UP;
    alarm(2);
    struct link_map *map;
    void *handle = dlopen(library, RTLD_NOW);
    return handle && !dlinfo(handle, RTLD_DI_LINKMAP, &map) && !strcmp(map->l_name, wanted)
               ? WELL
               : WRONG_FILE;
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    library = argv[3];
    int counts[GLIBC_GAVE_UP + 1] = {0};
    for (long round = atol(argv[2]); round > 0; round--) {
        if (fork() == 0)
            _exit(play(!strcmp(argv[1], "exit"), round * 7919 % 500 * 1000, argv[4]));
        counts[ending_of_child()]++;
    }
    printf("%d %d %d %d\n", counts[WELL], counts[WRONG_FILE], counts[CRASHED],
           counts[GLIBC_GAVE_UP]);
    return 0;
}
