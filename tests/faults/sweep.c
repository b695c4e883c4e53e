/* sweep calls|allocations ERRNO SPAN BEFORE DURING AFTER
 *
 * In one child for each call or allocation in turn: opens BEFORE, then DURING while SPAN of them
 * fail, and then AFTER. If that is DURING again, it is closed first. A SPAN of 0 instead holds a
 * thread at that point, and forks. All goes to stderr, so as to be in order with the warnings. */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loader_state.h"
#include "plan.h"

enum {
    NOT_REACHED = 77
};

static volatile int is_done;

static int show_object(struct dl_phdr_info *object, size_t size, void *when)
{
    (void)size;
    fprintf(stderr, "%s %s\n", (const char *)when, object->dlpi_name);
    return 0;
}

static void show(const char *when)
{
    dl_iterate_phdr(show_object, (void *)when);
}

static void *open_it(void *name)
{
    void *handle = dlopen(name, RTLD_NOW);
    is_done = 1;
    return handle;
}

static int fail_once(Plan plan, char **names)
{
    *PLAN = plan;
    void *handle = open_it(names[0]);
    PLAN->victims = FAIL_NOTHING;
    show("during");
    if (handle && !strcmp(names[0], names[1]))
        dlclose(handle);
    open_it(names[1]);
    show("after");
    return PLAN->seen < plan.first ? NOT_REACHED : 0;
}

static int fork_midway(Plan plan, char **names)
{
    plan.hold = 1;
    plan.last = plan.first;
    *PLAN = plan;
    pthread_t thread;
    pthread_create(&thread, NULL, open_it, names[0]);
    while (!is_done && !PLAN->is_held)
        sched_yield();
    if (is_done || loader_is_mapping())
        return NOT_REACHED;
    if (fork() == 0) {
        PLAN->victims = FAIL_NOTHING;
        open_it(names[1]);
        show("after");
        _exit(0);
    }
    int status;
    PLAN->hold = 0;
    wait(&status);
    return status != 0;
}

int main(int argc, char **argv)
{
    if (argc != 7)
        return 2;
    if (*argv[4] && !dlopen(argv[4], RTLD_NOW))
        return 2;
    long span = atol(argv[3]);
    Plan plan = {strcmp(argv[1], "calls") ? FAIL_ALLOCATIONS : FAIL_CALLS, atol(argv[2])};
    for (int status = 0; !WIFEXITED(status) || WEXITSTATUS(status) != NOT_REACHED;) {
        plan.last = ++plan.first + span - 1;
        fprintf(stderr, "round %ld\n", plan.first);
        if (fork() == 0) {
            alarm(60);
            _exit((span ? fail_once : fork_midway)(plan, argv + 5));
        }
        wait(&status);
        fprintf(stderr, "status %d\n", WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
    }
    return 0;
}
