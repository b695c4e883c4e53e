/* Where the module is, and how it goes into LD_AUDIT. */
#pragma once

#include "base/arena.h"

/* Its absolute path, or NULL after a complaint. */
const char *find_module(Arena *arena);

/* Whether LD_AUDIT can hold the path. False after a complaint. */
bool fits_audit_variable(const char *module);

/* Whether an entry of LD_AUDIT is this module, from any install. */
bool is_module_entry(const char *entry);

/* The value with the module in it just once, or for NULL not at all. Other auditors stay; the value
 * may be NULL. */
const char *audit_variable_with(Arena *arena, const char *value, const char *module);
