/* What packages ask of each other: Python's versions (PEP 440), its requirements and markers
 * (PEP 508), and conda's dependencies. */
#pragma once

#include "base/arena.h"
#include "base/list.h"

bool release_is_valid(const char *version);

/* Below, at or above 0, as for strcmp. A version that cannot be read is older than all others. */
int release_compare(const char *a, const char *b);

typedef struct {
    const char *name;       /* a wheel's as package_name() spells it */
    List extras;            /* likewise */
    const char *specifiers; /* ">=1.2,<2", with no spaces; "" allows any version */
    const char *marker;     /* NULL if it always applies */
    const char *build;      /* conda only: a pattern for the build string, or NULL */
} PackageRequirement;

/* In lower case, with one - for each run of -, _ and . */
const char *package_name(Arena *arena, const char *name, size_t length);

/* Reads the value of a Requires-Dist line. False if it is not one. */
bool requirement_parse(Arena *arena, const char *line, PackageRequirement *requirement);

/* Reads an item of conda's `depends`, and words its versions as specifiers. Alternatives are kept,
 * with | between them. */
bool requirement_parse_conda(Arena *arena, const char *line, PackageRequirement *requirement);

/* Pre-releases count as any other. What cannot be read is taken to allow, so it raises no alarm. */
bool specifiers_allow(Arena *arena, const char *specifiers, const char *version);

/* Whether some version could satisfy both. */
bool specifiers_meet(Arena *arena, const char *a, const char *b);

/* Whether a name, such as a conda build string, fits a pattern, in which * is any text. */
bool pattern_matches(const char *pattern, const char *name);

/* Judges a marker for CPython on this Linux. `python` is its version, such as "3.12.1", and `extra`
 * the one that was asked for, or "". A marker that cannot be read does not hold. */
bool marker_holds(Arena *arena, const char *marker, const char *python, const char *extra);
