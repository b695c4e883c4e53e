/* What installed packages require of each other. A plan keeps every pin that holds. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "cli/subject/inventory.h"
#include "policy/advice/remedy.h"

/* Why the steps would break a pin, in words, or NULL if only a solver could tell. */
const char *pin_in_the_way(Arena *arena, const Inventory *inventory, const List *steps);

/* The text of a constraints file. pip and uv heed only the pins of what they are asked to install,
 * so this has the others. */
const char *pins_as_constraints(Arena *arena, const Inventory *inventory, const List *steps);

/* In words, the pins on the packages that the steps change. */
List pins_on_changes(Arena *arena, const Inventory *inventory, const List *steps);

/* In words, the pins that are broken after, and were not before. */
List pins_newly_broken(Arena *arena, const Inventory *before, const Inventory *after);

/* The version that a step asks for with ==, or NULL. */
const char *step_exact_version(const Step *step);
