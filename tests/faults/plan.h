/* What the sweep asks the faulty build of the module to fail. They share one page. */
#pragma once

typedef enum {
    FAIL_NOTHING,
    FAIL_CALLS,
    FAIL_ALLOCATIONS,
} Victims;

typedef struct {
    Victims victims;
    long error;
    long first; /* counted from 1 */
    long last;
    long seen;
    /* Not 0 to wait at the first, for as long as it stays so, and fail nothing. */
    volatile int hold;
    volatile int is_held;
} Plan;

#define PLAN ((Plan *)0x10000000)
