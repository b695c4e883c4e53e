/* The module's state. The hooks run under the loader's lock, so it needs no lock of its own. */
#pragma once

#include "base/arena.h"
#include "host/files.h"
#include "host/process.h"
#include "policy/copies/context.h"

typedef struct {
    Arena memory;
    Process process;
    FileStatus error_stream; /* what descriptor 2 was at the start */
    bool started;            /* the program's own libraries are all loaded */
} Module;

extern Module module;

void module_init(char **argv, char **envp);

/* The first call reads the policy, so make none for a program that asks for no CUDA. */
Context *module_context(void);

/* Call before leaving a hook: no file may stay mapped. Does nothing if there is no context. */
void module_release_scratch(void);

/* From now on, directories may have changed since they were listed. */
void module_next_epoch(void);

/* A lasting copy, made once however often the same string comes. */
const char *module_keep(const char *string);
