/* What the kernel and the loader started this process with. Beside the copy in Process the cures
 * need the live stack, which they write to before any of the program's code has run. */
#pragma once

#include <link.h>

#include "base/arena.h"
#include "base/list.h"
#include "host/process.h"

typedef struct {
    char **argv;
    char **envp;
    Arena *arena; /* NULL until la_version */
    const Process *process;
    const struct link_map *program; /* NULL until la_objopen has reported them */
    const struct link_map *loader;
} Start;

/* The entry of that type in the auxiliary vector, else its last one, AT_NULL. */
Elf64_auxv_t *start_aux_entry(const Start *start, uint64_t type);

/* 0 if there is none. */
uint64_t start_aux(const Start *start, uint64_t type);

/* What follows "NAME=" in an entry of the environment, or NULL if it is another variable. */
const char *variable_value(const char *entry, const char *name);

/* The pieces of a variable that lists things between colons, without the empty ones. Of such a
 * variable the loader reads every occurrence. */
List start_variable_list(const Start *start, const char *name);
