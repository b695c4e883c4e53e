#include "audit/support/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/utsname.h>
#include <time.h>

#include "audit/support/messages.h"
#include "audit/support/module.h"
#include "base/arena.h"
#include "base/faults.h"
#include "base/json.h"
#include "base/sys.h"
#include "host/process.h"
#include "policy/advice/trace_names.h"

static const char *file_pattern(void)
{
    static bool known;
    static const char *pattern;
    if (!known)
        pattern = process_variable(&module.process, "CUDAAUDIT_TRACE");
    known = true;
    return pattern;
}

static const char *host_name(Arena *arena)
{
    struct utsname names = {0};
    SYS(uname, &names);
    return string_copy(arena, names.nodename);
}

/* The innermost launcher first: torchrun may run under mpirun, and either under Slurm. */
static int rank(void)
{
    static const char variables[][24] = {"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                         "SLURM_PROCID"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = process_variable(&module.process, variables[i]);
        int number = value ? read_number(&value) : -1;
        if (number >= 0 && !*value)
            return number;
    }
    return -1;
}

bool trace_begin(Text *event, const char *name)
{
    if (!file_pattern())
        return false;
    struct timespec now = {0};
    SYS(clock_gettime, CLOCK_REALTIME, &now);
    json_open(event, NULL, '{');
    json_number(event, FIELD_V, JSON_VERSION);
    json_string(event, FIELD_EVENT, name);
    json_key(event, FIELD_TIME);
    text_format(event, "%ld.%06ld", (long)now.tv_sec, now.tv_nsec / 1000);
    json_string(event, FIELD_HOST, host_name(event->arena));
    json_number(event, FIELD_PID, SYS(getpid, 0));
    int number = rank();
    if (number >= 0)
        json_number(event, FIELD_RANK, number);
    else
        json_string(event, FIELD_RANK, NULL);
    json_string(event, FIELD_PROGRAM, process_executable(&module.process, event->arena));
    return true;
}

static const char *file_name(Arena *arena)
{
    Text name = {.arena = arena};
    for (const char *at = file_pattern(); *at; at++) {
        if (after_prefix(at, "%h"))
            text_add(&name, host_name(arena));
        else if (after_prefix(at, "%p"))
            text_format(&name, "%ld", SYS(getpid, 0));
        else
            text_add_bytes(&name, at, 1);
        at += at[0] == '%' && (at[1] == 'h' || at[1] == 'p' || at[1] == '%');
    }
    return process_path(&module.process, arena, text_string(&name));
}

/* One appending write keeps the lines of many processes whole. The file is opened each time,
 * because a descriptor that we kept could be closed, reused or inherited. */
void trace_end(Text *event)
{
    text_add(event, "}\n");
    if (arena_exhausted())
        return;
    const char *file = file_name(event->arena);
    long result = sys_open(file, O_WRONLY | O_APPEND | O_CREAT);
    if (result >= 0) {
        int fd = (int)result;
        result = sys_write_quietly(fd, event->data, event->length);
        SYS(close, fd);
    }
    if (result != (long)event->length && is_first_time("trace"))
        log_line(LOG_WARN, "cannot write the trace %s: %s", file,
                 sys_error_text(result < 0 ? result : -ENOSPC));
}
