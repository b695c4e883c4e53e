#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/faults.h"
#include "base/list.h"
#include "base/spelling.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/common/arguments.h"
#include "cli/common/output.h"

static const Command *const commands[] = {
    &run_command,     &check_command,   &fix_command,    &list_command,
    &explain_command, &ps_command,      &report_command, &init_command,
    &enable_command,  &disable_command, &status_command, &env_command,
};

static void print_overview(FILE *stream)
{
    fputs("Usage: cudaaudit COMMAND [ARGUMENT...]\n\n"
          "Gives a process one consistent set of NVIDIA's libraries.\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'cudaaudit COMMAND --help' has the options and examples, and\n"
          "'cudaaudit --version' the version.\n",
          stream);
}

static const Command *find_command(Arena *arena, const char *name)
{
    List names = {0};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (equal(commands[i]->name, name))
            return commands[i];
        list_add(arena, &names, commands[i]->name);
    }
    const char *nearest = nearest_word(name, &names);
    complain("unknown command '%s'%s", name,
             nearest ? format(arena, "; did you mean '%s'?", nearest) : "");
    if (!nearest)
        fputs("  hint: cudaaudit --help\n", stderr);
    return NULL;
}

static int dispatch(Arena *arena, int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    if (equal(argv[1], "--help") || equal(argv[1], "-h") || equal(argv[1], "help")) {
        print_overview(stdout);
        return EXIT_SUCCESS;
    }
    if (equal(argv[1], "--version")) {
        puts("cudaaudit " CUDAAUDIT_VERSION);
        return EXIT_SUCCESS;
    }
    const Command *command = find_command(arena, argv[1]);
    if (!command)
        return EXIT_USAGE;
    /* Only for the width of characters on a terminal. */
    if (!command->runs_program)
        setlocale(LC_CTYPE, "C.UTF-8");
    Arguments arguments = {.arena = arena};
    int status = read_arguments(command, argc - 1, argv + 1, &arguments);
    return status >= 0 ? status : command->run(&arguments);
}

/* So in the command, unlike the module, no allocation gives NULL. `fix` is then as if killed. */
static void give_up(void)
{
    show_progress(NULL, 0);
    fputs("cudaaudit: out of memory, so nothing more was done. Each library is mapped whole, and "
          "counts against ulimit -v\n",
          stderr);
    _exit(EXIT_USAGE);
}

int main(int argc, char **argv)
{
    faults_on_no_memory(give_up);
    Arena arena = {0};
    int status = dispatch(&arena, argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        complain("cannot write the output: %s", strerror(errno));
        return EXIT_USAGE;
    }
    return status;
}
