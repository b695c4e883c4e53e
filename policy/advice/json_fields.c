#include "policy/advice/json_fields.h"

#include "base/arena.h"
#include "base/json.h"
#include "base/version.h"
#include "host/links.h"
#include "policy/advice/labels.h"
#include "policy/advice/reasons.h"
#include "policy/advice/trace_names.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/copies/provenance.h"
#include "policy/decide/candidate.h"

void copy_to_json(Context *context, const Copy *copy, Text *json)
{
    Arena *scratch = context->scratch;
    json_string(json, FIELD_LIBRARY, library_name(scratch, copy->library, copy->path));
    json_string(json, FIELD_SONAME, copy_soname(scratch, copy));
    json_string(json, FIELD_VERSION, version_text(scratch, copy_version(context, copy, true)));
    json_known_number(json, FIELD_CUDA, copy_major(context, copy));
    json_string(json, FIELD_ORIGIN, origin_name(copy->origin));
    json_string(json, FIELD_PATH, path_plain(scratch, copy->path));
}

static const char *action_name(const Verdict *verdict)
{
    if (verdict->refused)
        return ACTION_REFUSE;
    if (!verdict->chosen)
        return ACTION_MISSING;
    return verdict_changes(verdict) ? ACTION_REDIRECT : ACTION_KEEP;
}

void verdict_to_json(Context *context, const Query *query, const Verdict *verdict, Mode mode,
                     Text *json)
{
    Arena *scratch = context->scratch;
    const Library *library = query->request.parsed.library;
    const Candidate *loaders_choice = verdict_loaders_choice(verdict);
    json_string(json, FIELD_NAME, query->request.name);
    json_string(json, FIELD_LIBRARY, library_name(scratch, library, query->request.name));
    json_string(json, FIELD_REQUESTER, path_plain(scratch, query->requester->path));
    json_truth(json, FIELD_NEEDED, query->request.needed);
    json_string(json, FIELD_ACTION, action_name(verdict));
    json_truth(json, FIELD_ENFORCED, mode == MODE_ENFORCE);
    json_string(json, FIELD_REASON, why_name(verdict->why));
    json_string(json, FIELD_DETAIL, why_text(context, library, verdict));
    json_string(json, FIELD_PATH,
                verdict->chosen ? path_plain(scratch, verdict->chosen->copy.path) : NULL);
    json_string(json, FIELD_ORIGINAL,
                loaders_choice ? path_plain(scratch, loaders_choice->copy.path) : NULL);
}
