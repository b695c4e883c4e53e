#include "audit/attaching.h"

#include <string.h>

#include "audit/glibc/cures.h"
#include "audit/glibc/graft.h"
#include "audit/hooks.h"
#include "audit/records.h"
#include "audit/support/inbox.h"
#include "audit/support/module.h"
#include "base/faults.h"
#include "base/list.h"
#include "base/path.h"
#include "base/text.h"
#include "host/object.h"
#include "host/process.h"
#include "policy/copies/context.h"

static List replayed; /* their cookies */

static bool needs(const struct link_map *map, const char *name)
{
    Object object;
    object_of_map(&object, map);
    size_t cursor = 0;
    for (const char *entry; (entry = object_next_needed(&object, &cursor));)
        if (equal(path_base(entry), name))
            return true;
    return false;
}

/* An object inherits DT_RPATH from the one that first needed it. */
static void replay(struct link_map *map, uintptr_t *cookie)
{
    FOR_EACH (const uintptr_t, earlier, &replayed) {
        if (needs(map_of(earlier), path_base(map->l_name))) {
            record_request(earlier, map->l_name);
            break;
        }
    }
    module.active = module.started = module.replaying = true;
    la_objopen(map, LM_ID_BASE, cookie);
    module.replaying = false;
    list_add(&module.memory, &replayed, cookie);
}

/* Better said now than by refusing the next import. */
static const char *policy_error(Arena *arena)
{
    Context context;
    context_init(&context, arena, &module.process, NULL);
    context_release_scratch(&context);
    arena_release(context.scratch);
    return context.policy.error;
}

static const char *obstacle(Arena *arena, const AttachRequest *request)
{
    const char *mode = process_variable(&module.process, "CUDAAUDIT_MODE");
    if (module.process.secure)
        return "the process is set-uid, or otherwise secure";
    if (mode && equal_ignoring_case(mode, "off"))
        return "CUDAAUDIT_MODE=off";
    if (cures_are_off(&module.process))
        return "CUDAAUDIT_CURES=off";
    return request->asked_for ? policy_error(arena) : NULL;
}

const char *attach_module(Arena *arena, const AttachRequest *request)
{
    if (module.active || inbox_is_anothers())
        return graft_is_undone() ? "the process has called dlmopen, on a glibc before 2.35" : NULL;
    faults_clear();
    char **variables = late_start_variables(
        arena, *request->policy ? format(arena, "CUDAAUDIT_POLICY=%s", request->policy) : NULL);
    if (!variables)
        return "out of memory";
    module_init(variables);
    late_start_add_python(&module.process, &module.memory, &request->python);
    if (arena_exhausted())
        return "out of memory";

    const char *cause = obstacle(arena, request);
    if (!cause)
        cause = graft(arena,
                      &(Graft){module_hooks(), replay, request->calibrations, request->asked_for});
    /* Releases that cannot attach do not make themselves known either. */
    const char *auditors = process_variable(&module.process, "LD_AUDIT");
    if (equal(cause, GRAFT_HAS_AUDITOR) && auditors && strstr(auditors, "cudaaudit.so"))
        return NULL;
    graft_show(!cause);
    return cause;
}

/* For a host that is no Python, as in the loader tests. */
__attribute__((visibility("default"))) const char *cudaaudit_attach(const char *calibrations);

const char *cudaaudit_attach(const char *calibrations)
{
    static Arena arena;
    arena_reset(&arena);
    return attach_module(&arena, &(AttachRequest){.calibrations = calibrations, .policy = ""});
}
