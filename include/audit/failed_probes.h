/* Programs try an absent library over and over. Once we have twice found nothing, the loader is
 * left to search alone, until a second has passed, a child such as pip has ended, or another
 * library has been given. */
#pragma once

#include <stdbool.h>

/* The requester is only compared. */
bool probe_has_just_failed(const char *name, const void *requester);
void note_failed_probe(const char *name, const void *requester);
void forget_failed_probes(void);
