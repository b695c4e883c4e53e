/* /etc/ld.so.cache, as ldconfig writes it. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "host/files.h"
#include "host/machine.h"

/* The paths in the loader's cache whose names start with a prefix, in the cache's order. */
List loader_cache_find(Machine *machine, const char *prefix);
List loader_cache_parse(Arena *arena, const Mapping *cache, const char *prefix);
