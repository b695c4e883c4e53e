/* cudaaudit run */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "audit_variable.h"
#include "command.h"
#include "path.h"
#include "policy.h"

/* A policy that the user names is checked now: its program may not ask for CUDA for hours. */
static bool policy_is_sound(Arena *arena, const char *file)
{
    Process process;
    Machine machine;
    process_imagine(&process, arena, "", environ);
    machine_init(&machine, arena, &process);
    Policy policy = policy_find(&machine, &(Environment){0}, file);
    if (policy.error)
        complain("%s", policy.error);
    return !policy.error;
}

/* The program's children may work elsewhere, so a file's path is made absolute. */
static void set_path(Arena *arena, const char *variable, const char *path)
{
    if (path)
        setenv(variable, path_absolute(arena, path), 1);
}

/* In a trace's name, % is special. */
static const char *trace_path(Arena *arena, const char *pattern)
{
    const char *directory = pattern && *pattern != '/' ? path_current(arena) : NULL;
    Text escaped = {.arena = arena};
    for (const char *at = directory; at && *at; at++)
        text_format(&escaped, *at == '%' ? "%%%c" : "%c", *at);
    return directory ? path_join(arena, text_string(&escaped), pattern) : pattern;
}

static int run(const Arguments *arguments)
{
    Arena *arena = arguments->arena;
    const char *module = find_module(arena);
    if (!module || (arguments->policy && !policy_is_sound(arena, arguments->policy)))
        return EXIT_RUN_FAILED;

    setenv("LD_AUDIT", audit_variable_with(arena, getenv("LD_AUDIT"), module), 1);
    set_path(arena, "CUDAAUDIT_POLICY", arguments->policy);
    set_path(arena, "CUDAAUDIT_TRACE", trace_path(arena, arguments->trace));
    if (arguments->observe)
        setenv("CUDAAUDIT_MODE", "observe", 1);
    if (arguments->verbosity)
        setenv("CUDAAUDIT_LOG", arguments->verbosity > 1 ? "debug" : "info", 1);

    execvp(arguments->operands[0], arguments->operands);
    int error = errno;
    complain("cannot run %s: %s", arguments->operands[0], strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}

const Command run_command = {
    .name = "run",
    .operands = "[--] COMMAND [ARGUMENT...]",
    .summary = "Run a program, and all that it starts, under the module",
    .help =
        "The program takes this process's place, so its signals and exit status are its own.\n"
        "Exits 125 if cudaaudit fails, 126 if the program cannot be run, 127 if it is not found.\n"
        "\n"
        "Examples:\n"
        "  cudaaudit run -- python train.py\n"
        "  cudaaudit run --observe -- python -c 'import torch'\n"
        "  cudaaudit run --trace 'trace-%h.jsonl' -- torchrun --nproc-per-node 8 train.py\n",
    .options = OPTION_POLICY | OPTION_OBSERVE | OPTION_TRACE | OPTION_VERBOSE,
    .least_operands = 1,
    .most_operands = -1,
    .runs_program = true,
    .run = run,
};
