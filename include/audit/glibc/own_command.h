/* The file and the arguments that would start this very program again. */
#pragma once

#include "audit/glibc/start.h"
#include "base/list.h"

typedef struct {
    const char *file; /* NULL if it cannot be found */
    List arguments;
} OwnCommand;

OwnCommand command_of(const Start *start);

/* Whether the loader will only list the libraries, as for ldd, and run no constructor. */
bool command_only_lists(const Start *start);
