/* The catalog's libraries in one namespace of a process, real or imagined. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "policy/copies/context.h"
#include "policy/decide/copy.h"

/* Start one with {.arena = arena}. */
typedef struct {
    Arena *arena;
    List copies; /* of LoadedCopy, oldest first */
    List spare;  /* so that a program may load and unload for ever */
} Loaded;

/* Returns the entry for the copy's file, which may be an earlier one. NULL for want of memory. */
const LoadedCopy *loaded_add(Loaded *loaded, LoadedCopy copy);
void loaded_remove(Loaded *loaded, const LoadedCopy *copy);

/* The first with this DT_SONAME, which is the one that the loader would match; or NULL. */
const LoadedCopy *loaded_with_soname(Context *context, const List *copies, const char *soname);

/* A member of the copy's family that is known to be of another release, or NULL. */
const LoadedCopy *loaded_of_other_release(Context *context, const List *copies, const Copy *copy);
