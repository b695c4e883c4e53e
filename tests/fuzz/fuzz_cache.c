#include "base/arena.h"
#include "fuzz.h"
#include "host/files.h"
#include "host/loader_cache.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    Arena arena = {0};
    loader_cache_parse(&arena, &(Mapping){bytes, size}, "libc");
    arena_release(&arena);
    return 0;
}
