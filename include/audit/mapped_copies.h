/* The catalog's libraries among the loaded objects. The loader's own lists have the last word:
 * la_objclose does not mean that an object goes, and a fault may have hidden its coming. */
#pragma once

#include <link.h>

#include "base/list.h"
#include "policy/catalog/names.h"
#include "policy/decide/copy.h"

/* By its soname first: a link may have any name, and it is the soname that requests will match. */
LibraryName name_of_map(const struct link_map *map);

/* Call for every new object, before anything else here. */
void mapped_copies_note_arrival(const struct link_map *map, Lmid_t space);

/* Enters a new object, which may be the copy that was `expected`. NULL after a fault. */
const LoadedCopy *mapped_copies_add(const struct link_map *map, Lmid_t space, LibraryName name,
                                    const LoadedCopy *expected);

/* Of LoadedCopy: those in the namespace of a live object, oldest first. */
const List *mapped_copies(const struct link_map *live, Lmid_t space);
bool any_copy_was_mapped(void);

/* May be called without the loader's lock. */
void mapped_copies_note_closing(void);

/* The context has been dropped after a fault. With `all`, our own lists are not to be trusted. */
void mapped_copies_recover(bool all);
