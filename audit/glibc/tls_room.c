#include "audit/glibc/tls_room.h"

#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "host/object.h"

/* glibc's figures. */
enum {
    NAMESPACE_ROOM = 288, /* added to the reserve for each namespace, and so for each auditor */
    USUAL_RESERVE = 1664,
    USUAL_NAMESPACES = 4,
    MOST_NAMESPACES = 16, /* auditors included; one more is fatal */
    USUAL_OPTIONAL = 512,
};

/* A restart comes as soon as room is short, when later libraries, libc for one, are still unknown.
 * Their allowance doubles with each generation. */
enum {
    FIRST_ALLOWANCE = 512,
    MOST_GRANTED = 512 * 1024 * 1024, /* glibc computes the reserve in an int */
};

static const char NAMESPACES[] = "glibc.rtld.nns";
static const char OPTIONAL[] = "glibc.rtld.optional_static_tls";

static size_t room_of(const Handover *granted)
{
    return NAMESPACE_ROOM * (1 + (size_t)granted->namespaces) + (size_t)granted->optional;
}

bool room_is_short(const Demand *demand, const Handover *granted)
{
    return demand->required + demand->optional > room_of(granted) ||
           demand->optional > NAMESPACE_ROOM + (size_t)granted->optional;
}

size_t room_spare(const Demand *demand, const Handover *granted)
{
    return room_is_short(demand, granted) ? 0
                                          : room_of(granted) - demand->required - demand->optional;
}

bool room_is_fatally_short(const Demand *demand, const Handover *granted)
{
    return demand->required > room_of(granted) + USUAL_RESERVE;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Decimal, octal or hexadecimal, as the loader reads it. */
static size_t read_tunable_number(const char *at)
{
    size_t base = *at == '0' ? 8 : 10;
    if (base == 8 && to_lower(at[1]) == 'x') {
        base = 16;
        at += 2;
    }
    static const char digits[] = "0123456789abcdef";
    size_t value = 0;
    for (const char *digit; (digit = memchr(digits, to_lower(*at), base)); at++)
        value = smaller(value * base + (size_t)(digit - digits), MOST_GRANTED);
    return value;
}

static size_t users_value(const List *tunables, const char *name, size_t value)
{
    FOR_EACH (const char, tunable, tunables)
        if (variable_value(tunable, name))
            value = read_tunable_number(variable_value(tunable, name));
    return value;
}

/* None, where auditors may be named in places other than LD_AUDIT. */
static size_t spare_namespaces(const Start *start, size_t namespaces)
{
    Object program;
    object_of_loaded(&program, start->program->l_addr, start->program->l_ld);
    if (start->process->loader_is_run || object_entry(&program, DT_AUDIT) ||
        object_entry(&program, DT_DEPAUDIT))
        return 0;
    size_t taken = namespaces + start_variable_list(start, "LD_AUDIT").count;
    return MOST_NAMESPACES - smaller(taken, MOST_NAMESPACES);
}

const char *room_grant(const Start *start, const Demand *demand, Handover *next)
{
    List tunables = start_variable_list(start, "GLIBC_TUNABLES");
    size_t namespaces = users_value(&tunables, NAMESPACES, USUAL_NAMESPACES);
    if (namespaces < 1 || namespaces > MOST_NAMESPACES)
        namespaces = USUAL_NAMESPACES;

    /* The optional tunable also lets later TLS descriptors take that much more, which can leave
     * nothing for a library that has no choice. So required room comes from namespaces first. */
    size_t allowance = (size_t)FIRST_ALLOWANCE << (next->generation - 1);
    size_t wanted = demand->required + allowance - NAMESPACE_ROOM;
    size_t more = smaller(wanted / NAMESPACE_ROOM, spare_namespaces(start, namespaces));
    next->namespaces = (int)more;
    next->optional = (int)smaller(wanted - more * NAMESPACE_ROOM + demand->optional, MOST_GRANTED);

    Text text = {.arena = start->arena};
    FOR_EACH (const char, tunable, &tunables)
        if (!variable_value(tunable, NAMESPACES) && !variable_value(tunable, OPTIONAL))
            text_format(&text, "%s:", tunable);
    text_format(&text, "%s=%zu:%s=%zu", NAMESPACES, namespaces + more, OPTIONAL,
                users_value(&tunables, OPTIONAL, USUAL_OPTIONAL) + (size_t)next->optional);
    return text_string(&text);
}
