/* Lines on stderr, or in a Python on sys.stderr. */
#pragma once

#include "base/text.h"

typedef enum {
    LOG_QUIET,
    LOG_WARN,
    LOG_INFO,
    LOG_DEBUG,
} LogLevel;

bool log_wants(LogLevel level);

/* One line. Whatever goes into it is made printable. */
void log_line(LogLevel level, const char *pattern, ...) PRINTF_LIKE(2, 3);

/* A warning of any number of lines, already printable. */
void log_warning(const char *text);

/* A short warning of one line, from pieces that are already printable. Allocates nothing. */
void log_without_memory(const char *const *pieces, size_t count);

/* True only the first time that it is given a cause. The exception is a cause whose warning has
 * explained a failed load to a Python: each further try needs it too, for its exception alone. */
bool is_first_time(const char *cause);
