/* cudaaudit enable, cudaaudit disable */
#include <stdio.h>

#include "base/arena.h"
#include "base/quote.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/common/activation.h"
#include "cli/common/arguments.h"
#include "cli/common/audit_variable.h"
#include "cli/common/output.h"
#include "cli/common/settings.h"
#include "cli/common/target.h"
#include "policy/advice/labels.h"

static int set_hooks(const Arguments *arguments, bool on)
{
    Arena *arena = arguments->arena;
    Target target;
    if (!target_open(&target, arguments, path_operand(arguments, 0)))
        return EXIT_USAGE;
    const char *prefix = target.context.environment.prefix;
    if (!prefix || target.file || target.directory) {
        complain("%s is neither a venv nor a conda environment", target.path);
        if (on)
            fputs("  hint: eval \"$(cudaaudit env)\"\n", stderr);
        return EXIT_USAGE;
    }
    const char *module = on ? find_module(arena) : NULL;
    int changed = on && !module ? -1 : activation_set(arena, prefix, module);
    if (changed < 0)
        return EXIT_USAGE;
    const char *shortcoming = on ? loader_shortcoming(arena) : NULL;
    if (shortcoming)
        complain("%s", shortcoming);

    const char *name = printable(arena, path_for_reader(&target.context, prefix));
    if (!changed)
        printf("Already %s in %s\n", on ? "enabled" : "disabled", name);
    else
        printf("%s in %s, from its next activation\n", on ? "Enabled" : "Disabled", name);
    /* The hook that would have put it back on deactivation has just gone. */
    const char *now = getenv("LD_AUDIT");
    const char *others = audit_variable_with(arena, now, NULL);
    if (!on && changed && now && !equal(now, others))
        printf("To turn it off in this shell: %s\n",
               *others ? format(arena, "export LD_AUDIT=%s",
                                printable(arena, shell_word(arena, others)))
                       : "unset LD_AUDIT");
    return EXIT_SUCCESS;
}

static int enable(const Arguments *arguments)
{
    return set_hooks(arguments, true);
}

static int disable(const Arguments *arguments)
{
    return set_hooks(arguments, false);
}

const Command enable_command = {
    .name = "enable",
    .operands = "[PATH]",
    .summary = "Turn the module on whenever an environment is activated",
    .help = "PATH is a venv or a conda environment; by default the active one. Hooks bash, zsh and "
            "fish.\n"
            "Deactivating puts LD_AUDIT back as it was.\n"
            "\n"
            "Examples:\n"
            "  cudaaudit enable .venv && . .venv/bin/activate\n"
            "  cudaaudit enable \"$CONDA_PREFIX\"\n",
    .most_operands = 1,
    .run = enable,
};

const Command disable_command = {
    .name = "disable",
    .operands = "[PATH]",
    .summary = "Undo 'enable'",
    .help = "Examples:\n"
            "  cudaaudit disable .venv\n",
    .most_operands = 1,
    .run = disable,
};
