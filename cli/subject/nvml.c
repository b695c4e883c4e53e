#include "cli/subject/nvml.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"

/* glibc 2.34 gave these a new version, which would keep the command from running on older ones. */
#if defined(__x86_64__)
#define FIRST_GLIBC "GLIBC_2.2.5"
#else
#define FIRST_GLIBC "GLIBC_2.17"
#endif
__asm__(".symver dlopen, dlopen@" FIRST_GLIBC);
__asm__(".symver dlsym, dlsym@" FIRST_GLIBC);

enum {
    MOST_GPUS = 64,
    ERROR_FUNCTION_NOT_FOUND = 13,
};

/* Each function that is used takes at most three integers or pointers. */
static int call(void *nvml, const char *name, uintptr_t a, uintptr_t b, uintptr_t c)
{
    int (*function)(uintptr_t, uintptr_t, uintptr_t) = dlsym(nvml, name);
    return function ? function(a, b, c) : ERROR_FUNCTION_NOT_FOUND;
}

static int write_gpu(void *nvml, unsigned index, int out)
{
    uintptr_t gpu = 0;
    int major = 0;
    int minor = 0;
    char name[96] = "";
    int error = call(nvml, "nvmlDeviceGetHandleByIndex_v2", index, (uintptr_t)&gpu, 0);
    if (!error)
        error = call(nvml, "nvmlDeviceGetCudaComputeCapability", gpu, (uintptr_t)&major,
                     (uintptr_t)&minor);
    if (error)
        return error;
    call(nvml, "nvmlDeviceGetName", gpu, (uintptr_t)name, sizeof name - 1);
    dprintf(out, "gpu %d %s\n", 10 * major + minor, name);
    return 0;
}

/* Writes a line for each fact, and "end" last. */
static void write_answer(const char *library, int out)
{
    void *nvml = dlopen(library, RTLD_LAZY);
    if (!nvml) {
        dprintf(out, "error it does not load\nend\n");
        return;
    }
    unsigned count = 0;
    char version[96] = "";
    int error = call(nvml, "nvmlInit_v2", 0, 0, 0);
    if (!error &&
        !call(nvml, "nvmlSystemGetDriverVersion", (uintptr_t)version, sizeof version - 1, 0))
        dprintf(out, "driver %s\n", version);
    if (!error)
        error = call(nvml, "nvmlDeviceGetCount_v2", (uintptr_t)&count, 0, 0);
    /* A job may be barred from some of a node's GPUs. */
    for (unsigned i = 0; i < count && i < MOST_GPUS; i++) {
        int result = write_gpu(nvml, i, out);
        error = i == 0 || !result ? result : error;
    }
    const char *(*describe)(int) = dlsym(nvml, "nvmlErrorString");
    if (error)
        dprintf(out, "error %s (%d)\n", describe ? describe(error) : "error", error);
    dprintf(out, "end\n");
}

static long milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1000 * now.tv_sec + now.tv_nsec / 1000000;
}

NvmlQuery nvml_ask(const char *library)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return (NvmlQuery){.child = -1, .pipe = -1};
    pid_t child = fork();
    if (child == 0) {
        /* A child that is stuck in the kernel must not hold open a pipe that our reader waits on.
         */
        int out = fcntl(ends[1], F_DUPFD, STDERR_FILENO + 1);
        int null = open("/dev/null", O_RDWR);
        for (int fd = 0; fd <= STDERR_FILENO; fd++)
            if (dup2(null, fd) < 0)
                close(fd);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        prctl(PR_SET_DUMPABLE, 0);
        write_answer(library, out);
        _exit(0);
    }
    close(ends[1]);
    return (NvmlQuery){child, ends[0], milliseconds() + 1000L * NVML_SECONDS};
}

/* False if time ran out. */
static bool read_answer(const NvmlQuery *query, Text *text)
{
    while (!ends_with(text_string(text), "end\n")) {
        long left = query->deadline - milliseconds();
        struct pollfd waiting = {.fd = query->pipe, .events = POLLIN};
        int ready = poll(&waiting, 1, left > 0 ? (int)left : 0);
        if (ready < 0 && errno == EINTR)
            continue;
        char bytes[1024];
        ssize_t count = ready > 0 ? read(query->pipe, bytes, sizeof bytes) : 0;
        if (count <= 0)
            return ready != 0;
        text_add_bytes(text, bytes, (size_t)count);
    }
    return true;
}

NvmlAnswer nvml_answer(Arena *arena, const NvmlQuery *query)
{
    NvmlAnswer answer = {0};
    Text text = {.arena = arena};
    if (query->child > 0) {
        answer.timed_out = !read_answer(query, &text);
        kill(query->child, SIGKILL);
        waitpid(query->child, NULL, WNOHANG);
    }
    if (query->pipe >= 0)
        close(query->pipe);

    List seen = {0};
    List lines = string_split(arena, text_string(&text), "\n");
    FOR_EACH (const char, line, &lines) {
        const char *rest = after_prefix(line, "gpu ");
        Gpu *gpu = rest && !list_has_string(&seen, line) ? ARENA_NEW(arena, Gpu) : NULL;
        if (gpu) {
            gpu->capability = read_number(&rest);
            gpu->name = *rest && rest[1] ? rest + 1 : NULL;
            list_add(arena, &answer.gpus, gpu);
            list_add(arena, &seen, line);
        } else if ((rest = after_prefix(line, "driver "))) {
            answer.driver_version = rest;
        } else if ((rest = after_prefix(line, "error "))) {
            answer.error = rest;
        }
    }
    if (!list_has_string(&lines, "end"))
        answer.error = answer.timed_out   ? format(arena, "no answer in %d seconds", NVML_SECONDS)
                       : query->child > 0 ? "it crashed"
                                          : "no process could be started";
    return answer;
}
