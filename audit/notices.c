#include "audit/notices.h"

#include "audit/support/messages.h"
#include "audit/support/module.h"
#include "audit/support/trace.h"
#include "base/json.h"
#include "base/list.h"
#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "host/links.h"
#include "host/object.h"
#include "policy/advice.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"

bool notices_want_every_reason(void)
{
    return log_wants(LOG_DEBUG);
}

static void advise(Resolver *resolver, Advice advice)
{
    log_warning(advice_text(resolver, &advice));
}

static void trace_path(Text *event, const char *key, const Copy *copy)
{
    json_string(event, key, path_plain(event->arena, copy->path));
}

void notice_policy(Resolver *resolver, Mode mode)
{
    const Policy *policy = &resolver->policy;
    if (policy->warnings.count && is_first_time("policy warnings"))
        FOR_EACH (const char, warning, &policy->warnings)
            log_line(LOG_WARN, "%s", warning);
    if (mode == MODE_OFF || !is_first_time("policy"))
        return;
    if (policy->error)
        log_line(LOG_WARN, "%s", policy->error);
    else
        log_line(LOG_INFO, "policy: %s", policy->file ? policy->file : "built in");

    Text event = {.arena = resolver->scratch};
    if (trace_begin(&event, "policy")) {
        json_string(&event, "file", policy->file);
        json_string(&event, "error", policy->error);
        trace_end(&event);
    }
}

static void trace_verdict(Resolver *resolver, const Query *query, const Verdict *verdict, Mode mode)
{
    Text event = {.arena = resolver->scratch};
    if (!trace_begin(&event, "request"))
        return;
    verdict_to_json(resolver, query, verdict, mode, &event);
    trace_end(&event);
}

static const char *verdict_line(Resolver *resolver, const Query *query, const Verdict *verdict)
{
    Text line = {.arena = resolver->scratch};
    const Copy *original = verdict_original(verdict);
    text_format(&line, "%s for %s: ", query->name, path_base(query->requester->path));
    if (verdict->copy)
        text_format(&line, "%s %s", copy_version_text(resolver, verdict->copy),
                    path_for_reader(resolver, verdict->copy->path));
    else
        text_add(&line, verdict->refused ? "refused" : "not found");
    if (original && verdict->copy && verdict_changes(verdict))
        text_format(&line, " instead of %s %s", copy_version_text(resolver, original),
                    path_for_reader(resolver, original->path));
    text_format(&line, " (%s)", why_text(resolver, catalog_parse(query->name).library, verdict));
    return text_string(&line);
}

static void log_verdict(Resolver *resolver, const Query *query, const Verdict *verdict, Mode mode)
{
    if (mode == MODE_OBSERVE && verdict_changes(verdict) && log_wants(LOG_WARN)) {
        const char *line = verdict_line(resolver, query, verdict);
        if (is_first_time(line))
            log_line(LOG_WARN, "observing; would answer %s", line);
    } else if (log_wants(LOG_INFO)) {
        log_line(LOG_INFO, "%s", verdict_line(resolver, query, verdict));
    }
    FOR_EACH (const Copy, copy, &verdict->copies) {
        /* Another processor's libraries on the system's paths are nothing out of the way. */
        bool damaged = copy->loss == LOSS_DEFECT && !copy->loaded &&
                       !(copy->origin == ORIGIN_SYSTEM && equal(copy->loss_detail, DEFECT_FOREIGN));
        if (damaged && is_first_time(copy->path))
            log_line(LOG_WARN, "%s %s: %s",
                     copy == verdict->copy ? "nothing better than" : "passed over",
                     path_for_reader(resolver, copy->path), copy->loss_detail);
        else if (copy != verdict->copy && log_wants(LOG_DEBUG))
            log_line(LOG_DEBUG, "  passed over %s %s: %s", copy_version_text(resolver, copy),
                     path_for_reader(resolver, copy->path), loss_text(resolver, copy));
    }
}

void notice_verdict(Resolver *resolver, const Query *query, const Verdict *verdict, Mode mode)
{
    /* Programs cope with a machine that has no driver, and with plug-ins that do not load. */
    const Library *library = catalog_parse(query->name).library;
    bool expected =
        library->traits & TRAIT_DRIVER || (module.started && !verdict->copies.count &&
                                           is_plugin_for(query->requester->path, library));
    trace_verdict(resolver, query, verdict, mode);
    log_verdict(resolver, query, verdict, mode);

    bool fails =
        mode == MODE_ENFORCE ? !verdict->copy : !verdict->copy && !verdict_original(verdict);
    if (fails && (query->needed || (query->preload && verdict->refused)) && !expected &&
        verdict->why != WHY_BROKEN_POLICY && log_wants(LOG_WARN) &&
        is_first_time(format(resolver->scratch, "unmet %s", query->name)))
        advise(resolver, advise_unmet(resolver, query, verdict));
}

void notice_load(Resolver *resolver, const Copy *copy, long space)
{
    Text event = {.arena = resolver->scratch};
    if (!trace_begin(&event, "load"))
        return;
    copy_to_json(resolver, copy, &event);
    json_string(&event, "requester",
                copy->asked_by ? path_plain(event.arena, copy->asked_by) : NULL);
    json_number(&event, "namespace", space);
    trace_end(&event);
}

static void trace_pair(Resolver *resolver, const char *name, const Copy *first, const Copy *second)
{
    Text event = {.arena = resolver->scratch};
    if (!trace_begin(&event, name))
        return;
    json_string(&event, "library", second->library->stem);
    trace_path(&event, "path", second);
    trace_path(&event, "first", first);
    trace_end(&event);
}

void notice_duplicate(Resolver *resolver, const Copy *first, const Copy *second)
{
    trace_pair(resolver, "duplicate", first, second);
    /* One extension of another major brings a whole stack with it, for one cause. */
    bool two_majors =
        !version_equal(first->abi, second->abi) && first->library->traits & TRAIT_TOOLKIT;
    if (is_first_time(two_majors ? "two majors"
                                 : format(resolver->scratch, "second %s", second->library->stem)))
        advise(resolver, advise_duplicate(resolver, first, second));
}

void notice_split(Resolver *resolver, const Copy *first, const Copy *second)
{
    trace_pair(resolver, "split", first, second);
    if (is_first_time(format(resolver->scratch, "split %s", second->library->family)))
        advise(resolver, advise_split(resolver, first, second));
}

void notice_missing_symbol(Resolver *resolver, const Requester *requester, const char *needed,
                           const char *symbol, const Copy *loaded)
{
    if (!is_first_time(format(resolver->scratch, "lacks %s %s", loaded->path, symbol)))
        return;
    Text event = {.arena = resolver->scratch};
    if (trace_begin(&event, "symbol")) {
        json_string(&event, "library", loaded->library->stem);
        trace_path(&event, "path", loaded);
        json_string(&event, "requester", path_plain(event.arena, requester->path));
        json_string(&event, "symbol", symbol);
        trace_end(&event);
    }
    advise(resolver, advise_symbol(resolver, requester, needed, symbol, loaded));
}
