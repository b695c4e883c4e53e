/* The record of what is loaded: every object, and among them the catalog's copies. */
#pragma once

#include <link.h>

#include "base/arena.h"
#include "base/list.h"
#include "host/object.h"
#include "host/search.h"
#include "policy/decide/copy.h"

typedef struct Record {
    struct link_map *map;
    Lmid_t space;
    const char *path;          /* set only where l_name is not an absolute path */
    struct MappedCopy *mapped; /* if it is one of the catalog's */
    /* Records are reused, so a link to one holds only while its serial number is the same. */
    unsigned serial;
    unsigned asker_serial;
    uint32_t asked_name; /* its hash */
    struct Record *asker;
} Record;

typedef struct MappedCopy {
    const LoadedCopy *loaded;
    Object image;
    bool pinned;
    struct MappedCopy *next_spare;
} MappedCopy;

/* Notes a request, so that the object that it brings in can be linked to its requester. */
void record_request(Record *requester, const char *name);

/* Stores the new record in the cookie. NULL for an object that is not the program's, or for want of
 * memory. */
Record *record_open(struct link_map *map, Lmid_t space, uintptr_t *cookie);

/* NULL for an object that we were never shown. */
Record *record_of(const uintptr_t *cookie);
void record_close(uintptr_t *cookie);

/* Enters the object among the loaded copies. NULL for want of memory. */
const LoadedCopy *record_copy(Record *record, LoadedCopy copy);

/* The catalog's copies in a namespace, oldest first. */
const List *loaded_copies(Lmid_t space);
bool any_copy_is_loaded(void);

/* NULL for want of memory. */
const Requester *requester_of(Arena *arena, const Record *record);
const char *path_of_map(Arena *arena, const struct link_map *map);

/* The main program, which heads the first namespace. */
const Record *program_record(void);

void object_of_map(Object *object, const struct link_map *map);
