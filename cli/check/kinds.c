#include "cli/check/kinds.h"

#define KIND_FACTS(constant, name, severity, ...) {name, SEVERITY_##severity},
static const struct {
    const char *name;
    enum {
        SEVERITY_FAULT,
        SEVERITY_NOTE
    } severity;
} kinds[] = {FOR_EACH_KIND(KIND_FACTS)};

const char *kind_name(Kind kind)
{
    return kinds[kind].name;
}

bool kind_is_always_note(Kind kind)
{
    return kinds[kind].severity == SEVERITY_NOTE;
}
