/* `uv pip`, and what it shares with a uv project. */
#pragma once

#include "base/list.h"
#include "cli/installers/resolution.h"

/* Starts the command for steps of one kind. */
List *uv_pip_command(const Installer *installer, const List *steps, Script *script);

/* Its JSON. NULL if it fails, or is too old to answer so. */
const cJSON *uv_dry_run(Resolution *resolution, const List *command);

void uv_add_changes(Resolution *resolution, const cJSON *changes, const List *but_for);
