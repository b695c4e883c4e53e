/* The subcommands. Each is defined in the file of its name. */
#pragma once

#include "cli/common/arguments.h"

extern const Command fix_command;
extern const Command run_command, check_command, list_command, explain_command, ps_command,
    report_command, init_command, enable_command, disable_command, status_command, env_command;
