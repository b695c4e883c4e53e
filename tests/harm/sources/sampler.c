/* A sampling profiler, whose signal handler is the first to use its thread-local storage. */
#include <signal.h>

#ifndef SIZE
#define SIZE 8
#endif

static _Thread_local volatile char samples[SIZE];

void on_sample(int number)
{
    samples[0] = (char)number;
}

#ifdef PRELOADED
__attribute__((constructor)) static void start(void)
{
    signal(SIGPROF, on_sample);
}
#endif
