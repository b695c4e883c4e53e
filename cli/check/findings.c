#include "cli/check/findings.h"

#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "host/files.h"
#include "host/packages.h"
#include "host/process.h"
#include "policy/config/policy.h"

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
    bool is_new = !copy_with_file(&checkup->reported, copy);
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

const char *hint_without(Checkup *checkup, const char *variable, const char *path)
{
    Arena *arena = checkup->arena;
    Text kept = {.arena = arena};
    const char *separators = equal(variable, "LD_PRELOAD") ? ": " : ":;";
    List entries =
        string_split(arena, process_variable(&checkup->target->process, variable), separators);
    FOR_EACH (const char, entry, &entries)
        if (*entry && !same_path(entry, path) && !equal(entry, path_base(path)))
            text_format(&kept, "%s%s", kept.length ? ":" : "", entry);
    return kept.length ? format(arena, "export %s=%s", variable, shell_word(arena, kept.data))
                       : format(arena, "unset %s", variable);
}

const char *hint_to_enforce(Checkup *checkup)
{
    const Policy *policy = &checkup->resolver->policy;
    return policy->mode_is_overridden
               ? "unset CUDAAUDIT_MODE"
               : edit_policy_command(checkup->resolver, policy->general.written[KEY_MODE].line);
}

Verdict ask_as_program(Checkup *checkup, const char *name)
{
    return resolve(checkup->resolver,
                   &(Query){.name = name, .requester = &checkup->target->program});
}

bool is_enforced(Checkup *checkup, const Library *library)
{
    return policy_rules(&checkup->resolver->policy, library).mode == MODE_ENFORCE;
}
