/* What the loader tells a debugger. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* A child that is forked meanwhile inherits the loader's lists half written, and cannot load. */
static inline bool loader_is_mapping(void)
{
    const ElfW(Dyn) *entry = _DYNAMIC;
    while (entry->d_tag != DT_DEBUG)
        entry++;
    return ((const volatile struct r_debug *)entry->d_un.d_ptr)->r_state != RT_CONSISTENT;
}
