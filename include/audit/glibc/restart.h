/* The invisible restart. What glibc decided before it loaded the module, only an exec with other
 * variables can change. The new process's constructor takes every trace of that away again. */
#pragma once

#include "audit/glibc/own_command.h"
#include "audit/glibc/start.h"

/* What one generation of the process tells the next. Zeroed, it describes the first. */
typedef struct {
    int generation;
    int namespaces; /* added to glibc.rtld.nns */
    int optional;   /* added to glibc.rtld.optional_static_tls */
    bool aside;
    bool has_descriptor;
    int descriptor; /* was left open for the loader, and is to be closed */
} Handover;

/* The values for the next generation. It gets the first if it is not aside, else the other two. */
typedef struct {
    const char *tunables;
    const char *audit;
    const char *preload;
} RestartVariables;

/* Finds the command, or returns why this process must not be started afresh. */
const char *restart_prepare(const Start *start, OwnCommand *command);

/* Returns only on failure, with the reason, and with nothing changed. */
const char *restart(const Start *start, const OwnCommand *command, const Handover *handover,
                    const RestartVariables *settings);

/* Undoes what restart() did to this process, if it did. */
Handover restart_conceal(const Start *start);
