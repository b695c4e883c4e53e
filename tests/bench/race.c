/* Runs commands in turn, many times over, and prints each run's nanoseconds and peak kilobytes.
 *
 *   race ROUNDS [NAME=VALUE...] -- PROGRAM [ARGUMENT...] , [NAME=VALUE...] -- PROGRAM ...
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

typedef struct {
    char **variables;
    char **arguments;
} Runner;

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

int main(int argc, char **argv)
{
    Runner runners[8] = {{argv + 2, NULL}};
    long count = 1;
    for (int i = 2; i < argc; i++) {
        if (!runners[count - 1].arguments && !strcmp(argv[i], "--")) {
            argv[i] = NULL;
            runners[count - 1].arguments = argv + i + 1;
        } else if (!strcmp(argv[i], ",") && count < 8) {
            argv[i] = NULL;
            runners[count++].variables = argv + i + 1;
        }
    }
    posix_spawn_file_actions_t silence;
    posix_spawn_file_actions_init(&silence);
    posix_spawn_file_actions_addopen(&silence, 1, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&silence, 1, 2);

    for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 0; round > 0; round--) {
        /* Each takes its turn to go first. */
        for (long turn = 0; turn < count; turn++) {
            long index = (turn + round) % count;
            const Runner *runner = &runners[index];
            pid_t child;
            int status;
            struct rusage usage;
            long start = now();
            if (!runner->arguments ||
                posix_spawn(&child, runner->arguments[0], &silence, NULL, runner->arguments,
                            runner->variables) != 0 ||
                wait4(child, &status, 0, &usage) < 0)
                return 1;
            printf("%ld %ld %ld %d\n", index, now() - start, usage.ru_maxrss, status);
        }
    }
    return 0;
}
