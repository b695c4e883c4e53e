/* Relaxing an allocator's thread-local storage from the global-dynamic model to the static one.
 *
 * Without an auditor every start-up library's TLS is static, whatever its model. With one, a
 * global-dynamic block is allocated at first use, by malloc. A malloc that keeps its thread cache
 * in such a block, as conda-forge's jemalloc does, then calls itself until the stack runs out. */
#pragma once

#include "audit/glibc/image.h"
#include "audit/glibc/start.h"

/* Rewrites the object's relocations in memory. False, with nothing changed, if it cannot. */
bool relax(const Start *start, const Image *image);
