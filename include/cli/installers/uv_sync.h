/* How far `uv sync` is to go. */
#pragma once

#include "cli/installers/resolution.h"

void uv_resolve_sync(Resolution *resolution, const List *command, const List *in_copy);
