#include "audit/failed_probes.h"

#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "base/arena.h"
#include "base/sys.h"
#include "base/text.h"

enum {
    FAILURES_BEFORE_TRUST = 2,
    MILLISECONDS_TRUSTED = 1000,
};

typedef struct {
    long milliseconds;
    long childrens_faults; /* grows whenever a child has been waited for */
} Moment;

typedef struct {
    char name[40];
    const void *requester;
    int failures;
    Moment last;
} Probe;

static Probe probes[16];
static size_t probe_count;

static Moment now(void)
{
    struct timespec time = {0};
    struct rusage children = {0};
    SYS(clock_gettime, CLOCK_MONOTONIC, &time);
    SYS(getrusage, RUSAGE_CHILDREN, &children);
    return (Moment){time.tv_sec * 1000 + time.tv_nsec / 1000000, children.ru_minflt};
}

static Probe *find(const char *name, const void *requester)
{
    for (size_t i = 0; i < probe_count && i < COUNT_OF(probes); i++)
        if (probes[i].requester == requester && equal(probes[i].name, name))
            return &probes[i];
    return NULL;
}

bool probe_has_just_failed(const char *name, const void *requester)
{
    const Probe *probe = find(name, requester);
    if (!probe || probe->failures < FAILURES_BEFORE_TRUST)
        return false;
    Moment moment = now();
    return moment.milliseconds &&
           moment.milliseconds - probe->last.milliseconds < MILLISECONDS_TRUSTED &&
           moment.childrens_faults == probe->last.childrens_faults;
}

void note_failed_probe(const char *name, const void *requester)
{
    Probe *probe = find(name, requester);
    if (!probe && strlen(name) < sizeof probe->name) {
        probe = &probes[probe_count++ % COUNT_OF(probes)];
        *probe = (Probe){.requester = requester};
        memcpy(probe->name, name, strlen(name));
    }
    if (probe && probe->failures < FAILURES_BEFORE_TRUST)
        probe->failures++;
    if (probe && probe->failures == FAILURES_BEFORE_TRUST)
        probe->last = now();
}

void forget_failed_probes(void)
{
    probe_count = 0;
}
