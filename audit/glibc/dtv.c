#include "audit/glibc/dtv.h"

#include <string.h>

#include "audit/glibc/thread.h"
#include "base/faults.h"
#include "base/text.h"
#include "host/object.h"
#include "host/symbols.h"

/* The control block points at slot 0, which holds a generation. Slot -1 holds the highest index. */
typedef struct {
    size_t counter;
    void *unused;
} Slot;

/* More libraries than the kernel's default limit on mappings allows. Only touched pages cost. */
enum {
    SLOT_COUNT = 65536
};

static Slot **dtv_pointer(void)
{
    return (Slot **)(thread_pointer() + TCB_DTV_OFFSET);
}

const void *dtv_address(void)
{
    return *dtv_pointer();
}

/* This cure alone depends on a private layout, so it keeps away from versions not yet written. */
static bool glibc_may_need_it(const Start *start)
{
    for (const struct link_map *map = start->program; map; map = map->l_next) {
        Object object;
        object_of_loaded(&object, map->l_addr, map->l_ld);
        if (equal(object_entry_string(&object, DT_SONAME), "libc.so.6"))
            return !symbols_offer_version(&object, "GLIBC_2.42");
    }
    return false;
}

void dtv_enlarge(const Start *start)
{
    if (!glibc_may_need_it(start))
        return;
    const Slot *old = *dtv_pointer() - 1;
    Slot *table = old->counter < SLOT_COUNT - 2 ? sys_map_memory(SLOT_COUNT * sizeof *table) : NULL;
    if (!table)
        return;
    memcpy(table, old, (old->counter + 2) * sizeof *table);
    table->counter = SLOT_COUNT - 2;
    *dtv_pointer() = table + 1;
}
