/* Which objects take every library's calls: those of the start-up, and those opened with
 * RTLD_GLOBAL. glibc tells no auditor, so this reads its own list, and writes nothing. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* For the object with this dynamic section. False too if the list is not where it has always been.
 * Call under the loader's lock. */
bool is_in_global_scope(const struct link_map *program, const Elf64_Dyn *dynamic);
