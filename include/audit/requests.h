/* Answers the loader's search. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "policy/decide/copy.h"

/* A name as it was asked for. Returns the name for the loader to go on with. */
const char *request_begin(const char *name, const uintptr_t *requester);

/* A path that the loader is about to try for that name. */
const char *request_candidate(const char *path);

/* What is known of the copy that the last request was to bring in; zeroed if nothing is. Given only
 * once. */
LoadedCopy request_take_expected(void);

/* The context is being dropped after a fault. With `all`, nothing of ours is to be trusted. */
void requests_recover(bool all);
