/* The record of every object that the loader has shown us, and of who asked for it. */
#pragma once

#include <link.h>

#include "base/arena.h"
#include "host/object.h"
#include "host/search.h"

typedef struct Record {
    const struct link_map *map;
    const Elf64_Dyn *dynamic; /* the map's, to know it again once it may have been freed */
    Lmid_t space;
    const char *path; /* set only where l_name is not an absolute path */
    /* Records are reused, so a link to one holds only while its serial number is the same. */
    unsigned serial;
    unsigned asker_serial;
    uint32_t asked_name; /* its hash */
    bool closed;
    const struct Record *asker;
    struct Record *next; /* among the closed or the spare ones */
} Record;

/* Notes a request, so that the object that it brings in can be linked to its requester. */
void record_request(const uintptr_t *requester, const char *name);

/* Stores a new record in the cookie, if there is memory for one. */
void record_open(const struct link_map *map, Lmid_t space, uintptr_t *cookie);

const struct link_map *map_of(const uintptr_t *cookie);

/* For an object that has no record, as much as its link map tells. */
Record record_of(const uintptr_t *cookie);

/* The only function here that may be called without the loader's lock, as it is at exit. The object
 * may well stay mapped and go on asking for libraries, so its record lasts until it is seen to have
 * gone. */
void record_close(const uintptr_t *cookie);

/* After a fork in the middle of a hook. */
void records_recover(void);

/* Whether an object is still in the namespace of a live one. Does not look into the first map. */
bool is_still_mapped(const struct link_map *map, const Elf64_Dyn *dynamic,
                     const struct link_map *live);
const struct link_map *first_in_namespace(const struct link_map *map);

/* NULL for want of memory. */
const Requester *requester_of(Arena *arena, const Record *record);
const char *path_of_map(Arena *arena, const struct link_map *map);

/* The main program, which heads the first namespace; NULL until it has been reported. */
const struct link_map *program_map(void);

void object_of_map(Object *object, const struct link_map *map);
