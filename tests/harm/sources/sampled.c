/* Takes a sample inside malloc, in the main thread and in a new one. Where a real malloc that is
 * entered twice would deadlock, this one says so. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void on_sample(int number) __attribute__((weak));

static volatile sig_atomic_t inside;

void *malloc(size_t size)
{
    if (inside)
        _exit(write(STDOUT_FILENO, "deadlock\n", 9) > 0);
    return __libc_malloc(size);
}

static void *be_sampled(void *unused)
{
    inside = 1;
    raise(SIGPROF);
    inside = 0;
    return unused;
}

int run(void)
{
    if (on_sample)
        signal(SIGPROF, on_sample); // NOLINT(bugprone-signal-handler)
    be_sampled(NULL);
    pthread_t thread;
    if (pthread_create(&thread, NULL, be_sampled, NULL) || pthread_join(thread, NULL))
        return 2;
    return puts("sampled") < 0;
}
