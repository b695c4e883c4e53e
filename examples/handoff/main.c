/* Loads the two libraries as Python loads extensions, and passes GPU work from one to the other. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "handoff.h"

enum {
    EXIT_USAGE = 2,
    EXIT_NO_GPU = 77,
};

static const char *const memory_names[MEMORY_KINDS] = {"device", "managed"};
static const char *const stream_names[STREAM_KINDS] = {"own", "legacy", "per-thread"};

static void *or_exit(void *result)
{
    if (!result) {
        fprintf(stderr, "handoff: %s\n", dlerror());
        exit(EXIT_FAILURE);
    }
    return result;
}

static const void *load(const char *file, const char *symbol)
{
    return or_exit(dlsym(or_exit(dlopen(file, RTLD_NOW | RTLD_LOCAL)), symbol));
}

static void print_runtime(const char *who, const void *address)
{
    Dl_info object;
    printf("%s calls %s\n", who, dladdr(address, &object) ? object.dli_fname : "an unknown file");
}

static bool hand_over_every_way(const Producer *producer, const Consumer *consumer)
{
    bool all_right = true;
    unsigned char fill = 0;
    for (MemoryKind memory = 0; memory < MEMORY_KINDS; memory++) {
        for (StreamKind stream = 0; stream < STREAM_KINDS; stream++) {
            Tensor tensor;
            fill++; /* so that what the last round left in recycled memory cannot pass */
            bool right = producer->produce(&tensor, memory, fill) &&
                         consumer->consume(&tensor, stream, fill);
            producer->release(&tensor);
            printf("%s memory, %s stream: %s\n", memory_names[memory], stream_names[stream],
                   right ? "ok" : "FAILED");
            all_right = all_right && right;
        }
    }
    return all_right;
}

int main(int argc, char **argv)
{
    if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
        fputs("usage: handoff [PATH-OF-THE-CONSUMERS-LIBCUDART]\n", stderr);
        return EXIT_USAGE;
    }

    const Producer *producer = load("$ORIGIN/libproducer.so", "producer");
    /* A framework's preload of its wheel's runtime. Whatever loads afterwards binds to it. */
    if (argc == 2)
        or_exit(dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL));
    const Consumer *consumer = load("$ORIGIN/libconsumer.so", "consumer");

    print_runtime("producer", producer->runtime());
    print_runtime("consumer", consumer->runtime());
    puts(producer->runtime() == consumer->runtime() ? "one runtime" : "two runtimes");

    const char *reason = producer->why_no_gpu();
    if (reason) {
        printf("no GPU: %s\n", reason);
        return EXIT_NO_GPU;
    }
    return hand_over_every_way(producer, consumer) ? EXIT_SUCCESS : EXIT_FAILURE;
}
