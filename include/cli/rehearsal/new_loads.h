/* Picks out the loads that are worth keeping. One takes some 80 KB, and most are like an earlier
 * one. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "base/map.h"
#include "cli/rehearsal/need.h"
#include "cli/subject/scan.h"
#include "policy/copies/context.h"

/* Start one with {.arena = arena}. */
typedef struct {
    Arena *arena;
    Map seen;
} SeenLoads;

/* False if an earlier file asks for the same names and symbols, and searches the same places. */
bool entry_is_new(SeenLoads *seen_loads, Context *context, const Binary *binary);

/* False if earlier needs had the same answers, and took every symbol that these do. */
bool needs_are_new(SeenLoads *seen_loads, Arena *scratch, const List *needs);

/* All that the analyses go by, save which file it is that asks and what it imports. */
const char *need_summary(Arena *arena, const Need *need);
