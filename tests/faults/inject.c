/* Linked into a build of the module, between its code and its system calls and allocations. */
#include <errno.h>
#include <sys/mman.h>

#include "base/arena.h"
#include "base/faults.h"
#include "plan.h"

long __real_sys_call6(long number, long a, long b, long c, long d, long e, long f);
long __wrap_sys_call6(long number, long a, long b, long c, long d, long e, long f);
void *__real_arena_alloc(Arena *arena, size_t size);
void *__wrap_arena_alloc(Arena *arena, size_t size);

static bool fails(Victims victims)
{
    static bool mapped;
    if (!mapped)
        __real_sys_call6(SYS_mmap, (long)PLAN, sizeof *PLAN, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    mapped = true;
    if (PLAN->victims != victims || ++PLAN->seen < PLAN->first || PLAN->seen > PLAN->last)
        return false;
    if (!PLAN->hold)
        return true;
    for (PLAN->is_held = true; PLAN->hold;)
        __real_sys_call6(SYS_sched_yield, 0, 0, 0, 0, 0, 0);
    return false;
}

long __wrap_sys_call6(long number, long a, long b, long c, long d, long e, long f)
{
    /* A warning needs the error stream; and these two give things up, whatever they answer. */
    bool is_spared =
        (number == SYS_newfstatat && a == 2) || number == SYS_close || number == SYS_munmap;
    return !is_spared && fails(FAIL_CALLS) ? -PLAN->error
                                           : __real_sys_call6(number, a, b, c, d, e, f);
}

void *__wrap_arena_alloc(Arena *arena, size_t size)
{
    if (!fails(FAIL_ALLOCATIONS))
        return __real_arena_alloc(arena, size);
    fault_note(-ENOMEM);
    return NULL;
}
