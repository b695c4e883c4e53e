/* Commits the fault that its argument names, for a checking tool to find; with none, no fault. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int shared;

static void *race(void *unused)
{
    shared++;
    return unused;
}

static void *leak(void *unused)
{
    for (int i = 0; i < 10; i++) {
        char *volatile lost = malloc(24);
        (void)lost;
    } // NOLINT(clang-analyzer-unix.Malloc)
    return unused;
}

int main(int argc, char **argv)
{
    const char *fault = argc > 1 ? argv[1] : "";
    volatile char *block = malloc(16);
    pthread_t thread;
    if (!block || pthread_create(&thread, NULL, strcmp(fault, "leak") == 0 ? leak : race, NULL))
        abort();
    if (strcmp(fault, "race") == 0)
        shared++;
    pthread_join(thread, NULL);
    block[strcmp(fault, "overflow") == 0 ? 16 : 15] = 1;
    free((void *)block);
    puts("finished");
    return 0;
}
