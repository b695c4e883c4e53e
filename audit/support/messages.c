#include "audit/support/messages.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "audit/support/inbox.h"
#include "audit/support/module.h"
#include "base/arena.h"
#include "base/map.h"
#include "base/quote.h"
#include "base/sys.h"
#include "host/files.h"
#include "host/process.h"

/* A program that closes its descriptors may open a data file as number 2. That cannot be told from
 * a redirection, so anything but the original stream, or a terminal, gets no message. */
static bool is_error_stream(void)
{
    FileStatus now;
    struct winsize size;
    return (descriptor_status(STDERR_FILENO, &now) == 0 && same_file(&now, &module.error_stream)) ||
           SYS(ioctl, STDERR_FILENO, TIOCGWINSZ, &size) == 0;
}

/* `say_again` is for advice. Once it is true, the advice has been shown, and is only for a note. */
static void write_whole(const char *message, bool *say_again)
{
    if (!ends_with(message, "\n"))
        return;
    bool shown = say_again && __atomic_load_n(say_again, __ATOMIC_RELAXED);
    if (!shown && !inbox_is_preferred() && is_error_stream()) {
        sys_write_quietly(STDERR_FILENO, message, strlen(message));
        shown = true;
    }
    inbox_post(message, shown, say_again);
}

static void write_message(const char *text, bool *say_again)
{
    Arena scratch = {0};
    write_whole(format(&scratch, "cudaaudit: %s\n", text), say_again);
    arena_release(&scratch);
}

static void append(char *line, size_t size, const char *string)
{
    size_t length = strlen(line);
    for (; *string && length + 1 < size; string++)
        line[length++] = *string;
    line[length] = '\0';
}

static LogLevel read_level(void)
{
    static const char words[][6] = {"quiet", "warn", "info", "debug"};
    const char *word = process_variable(&module.process, "CUDAAUDIT_LOG");
    for (size_t i = 0; word && i < COUNT_OF(words); i++)
        if (equal_ignoring_case(word, words[i]))
            return (LogLevel)i;
    if (word)
        write_message(format(&module.memory,
                             "CUDAAUDIT_LOG=%s is ignored; expected quiet, warn, info or debug",
                             printable(&module.memory, word)),
                      NULL);
    return LOG_WARN;
}

bool log_wants(LogLevel level)
{
    static bool known;
    static LogLevel wanted;
    if (!known)
        wanted = read_level();
    known = true;
    return level <= wanted;
}

void log_line(LogLevel level, const char *pattern, ...)
{
    if (!log_wants(level))
        return;
    Arena scratch = {0};
    Text line = {.arena = &scratch};
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(&line, pattern, arguments);
    va_end(arguments);
    write_message(printable(&scratch, text_string(&line)), NULL);
    arena_release(&scratch);
}

void log_warning(const char *text)
{
    Arena scratch = {0};
    if (log_wants(LOG_WARN))
        write_message(module.postscript ? format(&scratch, "%s\n  %s", text, module.postscript)
                                        : text,
                      module.last_cause);
    arena_release(&scratch);
    module.last_cause = NULL;
    module.postscript = NULL;
}

void log_without_memory(const char *const *pieces, size_t count)
{
    char line[256] = "cudaaudit: ";
    for (size_t i = 0; i < count; i++)
        append(line, sizeof line - 1, pieces[i]);
    append(line, sizeof line, "\n");
    if (log_wants(LOG_WARN))
        write_whole(line, NULL);
}

bool is_first_time(const char *cause)
{
    if (arena_exhausted())
        return false;
    module.last_cause = map_get(&module.causes, cause);
    if (module.last_cause)
        return __atomic_load_n(module.last_cause, __ATOMIC_RELAXED);
    const char *kept = string_copy(&module.memory, cause);
    module.last_cause = ARENA_NEW(&module.memory, bool);
    if (!arena_exhausted())
        map_put(&module.memory, &module.causes, kept, module.last_cause);
    return !arena_exhausted();
}
