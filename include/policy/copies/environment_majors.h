/* Which CUDA majors an environment is made for. */
#pragma once

#include "host/environment.h"
#include "host/machine.h"
#include "policy/catalog/libraries.h"

typedef struct {
    int first;
    size_t count;
} Majors;

/* The one that its conda prefix declares, else its libraries'. */
Majors environment_majors(Machine *machine, const Environment *environment);

/* The major that the program's own conda prefix declares, if it has the library in it; else 0. */
int declared_major_of(Machine *machine, const Environment *environment, const Library *library);

/* Whether a wheel is installed that is, by its name or version, built for a major. */
bool has_wheels_for(Machine *machine, const Environment *environment, int major);
