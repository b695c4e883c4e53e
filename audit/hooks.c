/* The entry points that ld.so calls. */
#include "audit/arrivals.h"
#include "audit/glibc/cures.h"
#include "audit/records.h"
#include "audit/requests.h"
#include "audit/support/module.h"

#define EXPORTED __attribute__((visibility("default")))

/* False in a secure process, and in a second instance of the module. */
static bool active;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

__attribute__((constructor)) static void start(int argc, char **argv, char **envp)
{
    (void)argc;
    cures_construct(argv, envp);
    module_init(argv, envp);
}

/* Any answer but the lesser of the offer and 2 crashes some loader, or is rejected by it. */
EXPORTED unsigned la_version(unsigned offered)
{
    active = cures_admit(&module.memory, &module.process, offered);
    return offered < 2 ? offered : 2;
}

EXPORTED char *la_objsearch(const char *name, uintptr_t *cookie, unsigned stage)
{
    /* Until the program is reported, searches are for later auditors, and glibc 2.31 passes a wild
     * pointer as their cookie. */
    if (!active || !program_record())
        return (char *)name;
    return (char *)(stage == LA_SER_ORIG ? request_begin(name, record_of(cookie))
                                         : request_candidate(name));
}

/* Returns no LA_FLG_BINDTO or LA_FLG_BINDFROM, so calls between libraries cost nothing more. */
EXPORTED unsigned la_objopen(struct link_map *map, Lmid_t space, uintptr_t *cookie)
{
    if (!active)
        return 0;
    cures_opened(map, space);
    Record *record = record_open(map, space, cookie);
    if (record)
        arrival(record);
    return 0;
}

EXPORTED unsigned la_objclose(uintptr_t *cookie)
{
    Record *record = record_of(cookie);
    if (record) {
        departure(record);
        record_close(cookie);
    }
    return 0;
}

EXPORTED void la_activity(uintptr_t *cookie, unsigned activity)
{
    (void)cookie;
    cures_activity(activity);
    if (activity == LA_ACT_CONSISTENT && program_record()) {
        arrivals_complete();
        module.started = true;
    }
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
