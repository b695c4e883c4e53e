/* Sorting a list, which takes the C library. */
#pragma once

#include <stdlib.h>

#include "base/list.h"

/* The comparison is given pointers to two of the list's pointers. */
static inline void sort(List *list, int (*compare)(const void *, const void *))
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare);
}
