/* What only a uv project's pyproject.toml says. */
#pragma once

#include "base/arena.h"

/* The marker of the first requirement on a package that has one, and applies to this Python; or
 * NULL. The lock's markers will not do, as uv adds those of the package's sources to them. */
const char *uv_manifest_marker(Arena *arena, const char *manifest, const char *name,
                               const char *python);
