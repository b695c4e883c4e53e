/* A remedy as a command that can be pasted and asks nothing, or as advice in words. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "policy/advice/installer.h"
#include "policy/advice/remedy.h"
#include "policy/copies/context.h"

/* NULL for a remedy with no steps. */
const char *hint_text(Context *context, Remedy remedy);

/* The commands that carry out steps which all change packages. A hint quotes them; `fix` runs
 * them. */
Script script_for(const Installer *installer, const List *given);

/* For a shell. */
const char *command_text(Arena *arena, const List *command);
