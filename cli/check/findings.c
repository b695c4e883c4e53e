#include "cli/check/findings.h"

#include "base/path.h"
#include "base/text.h"
#include "host/files.h"
#include "host/packages.h"
#include "host/process.h"
#include "policy/config/policy.h"
#include "policy/copies/copy_facts.h"
#include "policy/copies/query.h"
#include "policy/copies/resolve.h"

Finding *finding_get(const Checkup *checkup, const char *kind, const char *cause)
{
    return map_get(&checkup->by_cause, format(checkup->arena, "%s %s", kind, cause));
}

Finding *finding_new(Checkup *checkup, const char *kind, const char *cause, const Library *library)
{
    Finding *finding =
        finding_get(checkup, kind, cause) ? NULL : ARENA_NEW(checkup->arena, Finding);
    if (!finding)
        return NULL;
    *finding = (Finding){.kind = kind, .library = library ? library->stem : NULL};
    map_put(checkup->arena, &checkup->by_cause, format(checkup->arena, "%s %s", kind, cause),
            finding);
    list_add(checkup->arena, &checkup->findings, finding);
    return finding;
}

bool is_unreported(Checkup *checkup, const Copy *copy)
{
    bool is_new = !among(&checkup->reported, copy);
    list_add(checkup->arena, &checkup->reported, is_new ? copy : NULL);
    return is_new;
}

const char *name_requester(Checkup *checkup, const char *path)
{
    const Package *owner = target_owner(checkup->target, path);
    return owner ? format(checkup->arena, "%s (%s %s)", path_base(path), owner->name,
                          owner->version_text)
                 : path_base(path);
}

Remedy remedy_without(Checkup *checkup, const char *variable, const char *path)
{
    Arena *arena = checkup->arena;
    Text kept = {.arena = arena};
    const char *separators = equal(variable, "LD_PRELOAD") ? ": " : ":;";
    List entries =
        string_split(arena, process_variable(&checkup->target->process, variable), separators);
    FOR_EACH (const char, entry, &entries)
        if (*entry && !same_path(entry, path) && !equal(entry, path_base(path)))
            text_format(&kept, "%s%s", kept.length ? ":" : "", entry);
    return remedy_of(arena, (Step){STEP_SET_VARIABLE, variable, kept.data});
}

Remedy remedy_to_enforce(Checkup *checkup)
{
    const Policy *policy = &checkup->context->policy;
    if (policy->mode_is_overridden)
        return remedy_of(checkup->arena, (Step){STEP_SET_VARIABLE, "CUDAAUDIT_MODE"});
    return remedy_of(checkup->arena,
                     (Step){STEP_EDIT_POLICY, .line = policy->general.written[KEY_MODE].line});
}

Verdict ask_as_program(Checkup *checkup, const char *name)
{
    Query query =
        query_new(checkup->context, name, &checkup->target->program, NULL, ASKED_BY_DLOPEN);
    return resolve(checkup->context, &query);
}

bool is_enforced(Checkup *checkup, const Library *library)
{
    return policy_rules(&checkup->context->policy, library).mode == MODE_ENFORCE;
}
