/* The entry points that ld.so calls. */
#include "audit/arrivals.h"
#include "audit/glibc/cures.h"
#include "audit/mapped_copies.h"
#include "audit/pin.h"
#include "audit/records.h"
#include "audit/requests.h"
#include "audit/support/module.h"
#include "base/faults.h"

#define EXPORTED __attribute__((visibility("default")))

/* False in a secure process, and in a second instance of the module. */
static bool active;

static void begin_work(void)
{
    if (module_enter())
        return;
    records_recover();
    mapped_copies_recover(true);
    requests_recover(true);
}

static void end_work(void)
{
    if (fault_noted()) {
        mapped_copies_recover(false);
        requests_recover(false);
    }
    module_leave();
}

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
    if (!active || !program_map())
        return (char *)name;
    if (stage != LA_SER_ORIG)
        return (char *)request_candidate(name);
    begin_work();
    name = request_begin(name, cookie);
    end_work();
    return (char *)name;
}

/* Returns no LA_FLG_BINDTO or LA_FLG_BINDFROM, so calls between libraries cost nothing more. */
EXPORTED unsigned la_objopen(struct link_map *map, Lmid_t space, uintptr_t *cookie)
{
    if (!active)
        return 0;
    cures_opened(map, space);
    /* Auditors listed after this one are loaded in our sight, before the program. */
    if (!program_map() && space != LM_ID_BASE)
        return 0;
    begin_work();
    record_open(map, space, cookie);
    arrival(map, space);
    end_work();
    return 0;
}

/* At exit this and la_activity are called without the loader's lock, perhaps beside a thread that
 * is in another hook. So this only leaves notes. */
EXPORTED unsigned la_objclose(uintptr_t *cookie)
{
    if (!active || !program_map())
        return 0;
    departure();
    pin_cancel(map_of(cookie));
    mapped_copies_note_closing();
    record_close(cookie);
    return 0;
}

EXPORTED void la_activity(uintptr_t *cookie, unsigned activity)
{
    (void)cookie;
    cures_activity(activity);
    if (activity != LA_ACT_CONSISTENT || !program_map() || !this_thread_is_loading())
        return;
    begin_work();
    arrivals_complete();
    module.started = true;
    end_work();
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
