#include "audit/hooks.h"

#include "audit/arrivals.h"
#include "audit/glibc/cures.h"
#include "audit/glibc/experiment.h"
#include "audit/mapped_copies.h"
#include "audit/pin.h"
#include "audit/records.h"
#include "audit/requests.h"
#include "audit/support/inbox.h"
#include "audit/support/module.h"
#include "base/faults.h"

#define EXPORTED __attribute__((visibility("default")))

static char **first_variables;
static unsigned offered_version;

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

/* It also runs in an instance that is preloaded, or loaded by dlopen in order to attach. */
__attribute__((constructor)) static void start(int argc, char **argv, char **envp)
{
    /* dlopen passes `environ`, which is NULL after clearenv(). */
    static char *no_variables[1];
    (void)argc;
    envp = envp ? envp : no_variables;
    cures_construct(argv, envp);
    module.arguments = argv;
    first_variables = envp;
}

/* Any answer but the lesser of the offer and 2 crashes some loader, or is rejected by it. */
EXPORTED unsigned la_version(unsigned offered)
{
    offered_version = offered;
    module_init(first_variables);
    module.active = cures_admit(&module.memory, &module.process, offered);
    return offered < 2 ? offered : 2;
}

EXPORTED char *la_objsearch(const char *name, uintptr_t *cookie, unsigned stage)
{
    /* Until the program is reported, searches are for later auditors, and glibc 2.31 passes a wild
     * pointer as their cookie. */
    if (!module.active || !program_map())
        return (char *)name;
    if (stage != LA_SER_ORIG)
        return (char *)request_candidate(name);
    cures_requested(name);
    begin_work();
    name = request_begin(name, cookie);
    end_work();
    return (char *)name;
}

/* Returns no LA_FLG_BINDTO or LA_FLG_BINDFROM, so calls between libraries cost nothing more. */
EXPORTED unsigned la_objopen(struct link_map *map, Lmid_t space, uintptr_t *cookie)
{
    if (!module.active)
        return 0;
    if (!program_map() && experiment_is_asked_for(&module.process)) {
        Auditor hooks = module_hooks();
        experiment_begin(&module.memory, &hooks, offered_version, map, cookie);
        return 0;
    }
    cures_opened(map, space);
    if (module.started && !module.replaying)
        inbox_offer(map);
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
    if (!module.active || !program_map())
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

Auditor module_hooks(void)
{
    return (Auditor){
        .activity = la_activity, .search = la_objsearch, .open = la_objopen, .close = la_objclose};
}
