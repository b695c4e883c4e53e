/* Names and phrases for why a copy won or lost. */
#include "base/arena.h"
#include "base/json.h"
#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "host/links.h"
#include "policy/advice.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/config/policy.h"
#include "policy/decide.h"
#include "policy/resolver.h"

typedef struct {
    char name[24];
    char phrase[72];
} Wording;

static const Wording whys[] = {
    [WHY_LOADERS_CHOICE] = {"loaders_choice", "the loader's own choice"},
    [WHY_AS_ASKED] = {"as_asked", "the very file that was asked for"},
    [WHY_LOADED] = {"loaded", "already loaded"},
    [WHY_ENVIRONMENT] = {"environment", "the environment's own"},
    [WHY_NEWER] = {"newer", "the loader's choice, and newer than the environment's"},
    [WHY_PREFERRED] = {"preferred", "first under 'prefer'"},
    [WHY_FAMILY] = {"family", "from the same install as the rest of its family"},
    [WHY_SYSTEM] = {"system", "the first on the system that can serve"},
    [WHY_REAL_DRIVER] = {"real_driver", "the machine's real driver"},
    [WHY_NOTHING_BETTER] = {"nothing_better", "the loader's choice, as no copy would do better"},
    [WHY_NOT_FOUND] = {"not_found", "no copy in reach can serve"},
    [WHY_BROKEN_POLICY] = {"broken_policy", "the policy is broken"},
    [WHY_RULED_OUT] = {"ruled_out", "ruled out by the policy"},
    [WHY_OTHER_RELEASE] = {"other_release", "the loaded parts' release has no such part"},
    [WHY_PROBE] = {"probe", "the conda environment is of another CUDA major"},
    [WHY_DUPLICATE] = {"duplicate", "another copy is loaded, and 'duplicates' is 'refuse'"},
};

static const Wording losses[] = {
    [LOSS_NONE] = {"none", "chosen"},
    [LOSS_OTHER_SONAME] = {"other_soname", "has another soname"},
    [LOSS_FORBIDDEN] = {"forbidden", "forbidden"},
    [LOSS_NOT_REQUIRED_MAJOR] = {"not_required_major", "not of the required CUDA major"},
    [LOSS_BELOW_MINIMUM] = {"below_minimum", "not known to be at least"},
    [LOSS_DEFECT] = {"defect", ""},
    [LOSS_NOT_REQUESTERS_MAJOR] = {"not_requesters_major",
                                   "of another CUDA major than the requester"},
    [LOSS_LACKS_SYMBOL] = {"lacks_symbol", "lacks "},
    [LOSS_STUB] = {"stub", "a link-time stub"},
    [LOSS_OUTDATED_DRIVER] = {"outdated_driver", "older than the kernel's driver"},
    [LOSS_OTHER_RELEASE] = {"other_release", "not of the loaded parts' release"},
    [LOSS_PARTIAL_FAMILY] = {"partial_family", "its install lacks the rest of the family"},
    [LOSS_DEPENDENCY] = {"dependency", "would not get a fitting "},
    [LOSS_UNLIKELY_MAJOR] = {"unlikely_major", "of another CUDA major than the program"},
    [LOSS_OLDER] = {"older", "older"},
    [LOSS_PROBE] = {"probe", "not offered to a dlopen that may be a probe"},
    [LOSS_SECOND_COPY] = {"second_copy", "would be a second copy"},
    [LOSS_GAVE_WAY] = {"gave_way", "gives way to a copy that is as new"},
    [LOSS_OUTRANKED] = {"outranked", "comes later in the order"},
};

const char *origin_name(Origin origin)
{
    static const char names[][12] = {"env", "bundle", "env", "preferred", "system"};
    return names[origin];
}

const char *why_name(Why why)
{
    return whys[why].name;
}

const char *loss_name(Loss loss)
{
    return losses[loss].name;
}

int loss_line(const Rules *rules, Loss loss)
{
    switch (loss) {
    case LOSS_FORBIDDEN:
        return rules->written[KEY_FORBID].line;
    case LOSS_NOT_REQUIRED_MAJOR:
        return rules->require.major_at.line;
    case LOSS_BELOW_MINIMUM:
        return rules->require.at_least_at.line;
    case LOSS_SECOND_COPY:
        return rules->written[KEY_DUPLICATES].line;
    default:
        return 0;
    }
}

int why_line(const Rules *rules, const Verdict *verdict)
{
    if (verdict->why == WHY_PREFERRED)
        return rules->written[KEY_PREFER].line;
    return verdict->culprit ? loss_line(rules, verdict->culprit->loss) : 0;
}

static const char *with_line(Resolver *resolver, const char *phrase, int line)
{
    if (!line)
        return phrase;
    return format(resolver->scratch, "%s (%s:%d)", phrase,
                  path_for_reader(resolver, resolver->policy.file), line);
}

const char *loss_text(Resolver *resolver, const Copy *copy)
{
    Rules rules = policy_rules(&resolver->policy, copy->library);
    Text text = {.arena = resolver->scratch};
    text_add(&text, losses[copy->loss].phrase);
    if (copy->loss == LOSS_DEFECT || copy->loss == LOSS_LACKS_SYMBOL ||
        copy->loss == LOSS_DEPENDENCY)
        text_add(&text, copy->loss_detail);
    else if (copy->loss == LOSS_NOT_REQUIRED_MAJOR)
        text_format(&text, ", %d", rules.require.major);
    else if (copy->loss == LOSS_BELOW_MINIMUM)
        text_format(&text, " %s", version_text(text.arena, rules.require.at_least));
    return with_line(resolver, text_string(&text), loss_line(&rules, copy->loss));
}

const char *why_text(Resolver *resolver, const Library *library, const Verdict *verdict)
{
    Arena *scratch = resolver->scratch;
    if (verdict->why == WHY_BROKEN_POLICY)
        return resolver->policy.error;
    if (verdict->copy && verdict->copy->loss == LOSS_DEFECT)
        return format(scratch, "%s, but %s", whys[verdict->why].phrase, verdict->copy->loss_detail);
    if (verdict->why == WHY_RULED_OUT)
        return format(scratch, "%s is %s", path_for_reader(resolver, verdict->culprit->path),
                      loss_text(resolver, verdict->culprit));
    Rules rules = policy_rules(&resolver->policy, library);
    return with_line(resolver, whys[verdict->why].phrase, why_line(&rules, verdict));
}

const char *copy_version_text(Resolver *resolver, const Copy *copy)
{
    const char *text = version_text(resolver->scratch, copy_version(resolver, copy, true));
    return text ? text : "?";
}

void copy_to_json(Resolver *resolver, const Copy *copy, Text *json)
{
    Arena *scratch = resolver->scratch;
    json_string(json, "library", library_name(scratch, copy->library, copy->path));
    json_string(json, "soname", copy_soname(scratch, copy));
    json_string(json, "version", version_text(scratch, copy_version(resolver, copy, true)));
    json_known_number(json, "cuda", copy_major(resolver, copy));
    json_string(json, "origin", origin_name(copy->origin));
    json_string(json, "path", path_plain(scratch, copy->path));
}

static const char *action_name(const Verdict *verdict)
{
    if (verdict->refused)
        return "refuse";
    if (!verdict->copy)
        return "missing";
    return verdict_changes(verdict) ? "redirect" : "keep";
}

void verdict_to_json(Resolver *resolver, const Query *query, const Verdict *verdict, Mode mode,
                     Text *json)
{
    Arena *scratch = resolver->scratch;
    const Library *library = catalog_parse(query->name).library;
    const Copy *original = verdict_original(verdict);
    json_string(json, "name", query->name);
    json_string(json, "library", library_name(scratch, library, query->name));
    json_string(json, "requester", path_plain(scratch, query->requester->path));
    json_truth(json, "needed", query->needed);
    json_string(json, "action", action_name(verdict));
    json_truth(json, "enforced", mode == MODE_ENFORCE);
    json_string(json, "reason", why_name(verdict->why));
    json_string(json, "detail", why_text(resolver, library, verdict));
    json_string(json, "path", verdict->copy ? path_plain(scratch, verdict->copy->path) : NULL);
    json_string(json, "original", original ? path_plain(scratch, original->path) : NULL);
}

const char *copy_soname(Arena *arena, const Copy *copy)
{
    return copy->library->traits & TRAIT_MANY ? path_base(copy->path)
                                              : library_soname(arena, copy->library, copy->abi);
}

const char *path_for_reader(Resolver *resolver, const char *path)
{
    path = path_plain(resolver->scratch, path);
    const char *start = resolver->machine.process->start_directory;
    const char *inside = start && start[1] ? path_within(path, start) : NULL;
    return inside && *inside ? inside : path;
}
