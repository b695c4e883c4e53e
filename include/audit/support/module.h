/* The module's state. It has no lock: only code that runs under the loader's may change it, and
 * does so between module_enter() and module_leave(). */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "host/files.h"
#include "host/process.h"
#include "policy/copies/context.h"

typedef struct {
    Arena memory;
    char **arguments;
    Process process;
    FileStatus error_stream; /* what descriptor 2 was at the start */
    bool started;            /* the program's own libraries are all loaded */
    bool active;             /* not in a secure process, nor in a second instance of the module */
    bool replaying;          /* the object being reported was loaded before the module attached */
    Arena yaml_heap;
    size_t yaml_pieces;
    Map kept_strings;
    Map causes;             /* of the warnings given so far */
    bool *last_cause;       /* its value in that map: whether to word its advice again */
    const char *postscript; /* a last line for the next warning */
} Module;

extern Module module;

/* Copies the environment, which has the auxiliary vector after it. */
void module_init(char **envp);

/* False if the last work never ended, because this process was forked in the middle of it. The
 * module then starts afresh, and the caller must drop whatever else may be half written. */
bool module_enter(void);

/* Unmaps every file. After a fault, drops the context with all that it holds. */
void module_leave(void);

/* The first call reads the policy, so make none for a program that asks for no CUDA. */
Context *module_context(void);

/* From now on, directories may have changed since they were listed. */
void module_next_epoch(void);

/* A lasting copy, made once however often the same string comes. NULL for want of memory. */
const char *module_keep(const char *string);
