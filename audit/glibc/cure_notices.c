#include "audit/glibc/cure_notices.h"

#include "audit/support/messages.h"
#include "audit/support/trace.h"
#include "base/json.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "host/process.h"
#include "policy/advice/trace_names.h"

static const char *program_name(const Start *start)
{
    return printable(start->arena, path_base(process_executable(start->process, start->arena)));
}

void notice_restart(const Start *start, const Demand *demand, const Handover *next)
{
    size_t needed = demand->required + demand->optional;
    Text event = {.arena = start->arena};
    if (trace_begin(&event, EVENT_RESTART)) {
        json_number(&event, FIELD_GENERATION, next->generation);
        json_number(&event, FIELD_NEEDED, (long)needed);
        trace_end(&event);
    }
    if (log_wants(LOG_INFO))
        log_line(LOG_INFO, "restarting %s with room for %zu bytes of static thread-local storage",
                 program_name(start), needed);
}

void notice_aside(const Start *start, const char *cause, bool warn)
{
    Text event = {.arena = start->arena};
    if (trace_begin(&event, EVENT_ASIDE)) {
        json_string(&event, FIELD_CAUSE, cause);
        trace_end(&event);
    }
    if (warn)
        log_warning(format(start->arena,
                           "%s runs with no policy, because %s\n"
                           "  hint: use LD_PRELOAD to choose its CUDA libraries; its children "
                           "have the policy again",
                           program_name(start), printable(start->arena, cause)));
    else if (log_wants(LOG_INFO))
        log_line(LOG_INFO, "%s runs with no policy, because %s", program_name(start), cause);
}

void notice_no_cure(const Start *start, const char *cause, const char *obstacle, bool warn)
{
    Text event = {.arena = start->arena};
    if (trace_begin(&event, EVENT_UNCURED)) {
        json_string(&event, FIELD_CAUSE, cause);
        json_string(&event, FIELD_OBSTACLE, obstacle);
        trace_end(&event);
    }
    if (log_wants(warn ? LOG_WARN : LOG_INFO))
        log_warning(format(start->arena,
                           "%s may fail, because %s\n"
                           "  it was not restarted: %s\n"
                           "  hint: run it with `env -u LD_AUDIT`",
                           program_name(start), printable(start->arena, cause), obstacle));
}
