/* The host's C library. A hook may call none of it: this is for constructors, and for attaching. */
#pragma once

#include <link.h>

/* The first object of the main namespace. NULL in an instance that LD_AUDIT has loaded. */
struct link_map *host_program(void);

/* The C library's own function or variable, and not one that a sanitizer or a profiler interposes.
 * NULL if there is none. */
void *c_library_symbol(const struct link_map *program, const char *name);

#define C_FUNCTION(program, name) ((__typeof__(name) *)c_library_symbol(program, #name))
