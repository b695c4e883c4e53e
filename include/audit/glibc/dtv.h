/* A larger DTV, the table through which a thread finds each library's thread-local storage.
 *
 * Under an auditor the main thread's table is made before the libraries are counted, with 14 spare
 * slots. When more have TLS, glibc replaces it from its start-up allocator, and when dlopen fills
 * that one too, hands it to the real realloc, which aborts. glibc 2.42 has the fix, and so have
 * some builds of older versions, which cannot be told from the rest. */
#pragma once

#include "audit/glibc/start.h"

/* Where the calling thread's table is now. */
const void *dtv_address(void);

/* Gives the main thread a table that never has to grow, on a glibc that may need it. */
void dtv_enlarge(const Start *start);
