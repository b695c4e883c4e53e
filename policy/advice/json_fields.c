#include "policy/advice/json_fields.h"

#include "base/arena.h"
#include "base/json.h"
#include "base/version.h"
#include "host/links.h"
#include "policy/advice/labels.h"
#include "policy/advice/reasons.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/copies/provenance.h"
#include "policy/decide/candidate.h"

void copy_to_json(Context *context, const Copy *copy, Text *json)
{
    Arena *scratch = context->scratch;
    json_string(json, "library", library_name(scratch, copy->library, copy->path));
    json_string(json, "soname", copy_soname(scratch, copy));
    json_string(json, "version", version_text(scratch, copy_version(context, copy, true)));
    json_known_number(json, "cuda", copy_major(context, copy));
    json_string(json, "origin", origin_name(copy->origin));
    json_string(json, "path", path_plain(scratch, copy->path));
}

static const char *action_name(const Verdict *verdict)
{
    if (verdict->refused)
        return "refuse";
    if (!verdict->chosen)
        return "missing";
    return verdict_changes(verdict) ? "redirect" : "keep";
}

void verdict_to_json(Context *context, const Query *query, const Verdict *verdict, Mode mode,
                     Text *json)
{
    Arena *scratch = context->scratch;
    const Library *library = query->request.parsed.library;
    const Candidate *loaders_choice = verdict_loaders_choice(verdict);
    json_string(json, "name", query->request.name);
    json_string(json, "library", library_name(scratch, library, query->request.name));
    json_string(json, "requester", path_plain(scratch, query->requester->path));
    json_truth(json, "needed", query->request.needed);
    json_string(json, "action", action_name(verdict));
    json_truth(json, "enforced", mode == MODE_ENFORCE);
    json_string(json, "reason", why_name(verdict->why));
    json_string(json, "detail", why_text(context, library, verdict));
    json_string(json, "path",
                verdict->chosen ? path_plain(scratch, verdict->chosen->copy.path) : NULL);
    json_string(json, "original",
                loaders_choice ? path_plain(scratch, loaders_choice->copy.path) : NULL);
}
