#include "cli/installers/script.h"

#include "base/quote.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/installers/pixi_commands.h"
#include "cli/installers/prefix_commands.h"
#include "cli/installers/steps.h"
#include "cli/installers/uv_commands.h"
#include "host/packages.h"
#include "policy/advice/labels.h"

static List as_installer_needs(const Installer *installer, const List *steps)
{
    Arena *scratch = installer->context->scratch;
    List copies = {0};
    FOR_EACH (const Step, step, steps) {
        Step copy = installer->lock ? step_for_lock(installer, step) : *step;
        copy.name = installer_spelling(installer, step);
        Remedy one = remedy_of(scratch, copy);
        list_add_all(scratch, &copies, &one.steps);
    }
    return copies;
}

Script script_for(const Installer *installer, const List *given)
{
    Arena *scratch = installer->context->scratch;
    Script script = {0};
    List steps = as_installer_needs(installer, given);
    FOR_EACH (const Step, step, &steps) {
        if (!step_is_plain(step)) {
            script.by_hand = format(scratch, "no command, as %s is not a plain name and version",
                                    shell_word(scratch, step_requirement(scratch, step)));
            return script;
        }
    }
    list_add(scratch, &script.files, installer->manifest);
    list_add(scratch, &script.files, installer->lock);
    if (installer->manager == MANAGER_UV_PROJECT)
        uv_commands(installer, &steps, &script);
    else if (installer->manager == MANAGER_PIXI)
        pixi_commands(installer, &steps, &script);
    else
        prefix_commands(installer, &steps, &script);
    return script;
}

/* To a shell, = is special only in the first word and at the start of another. */
static const char *argument_text(Arena *arena, const char *word)
{
    List pieces = string_split(arena, word, "=");
    FOR_EACH (const char, piece, &pieces)
        if (*word == '=' || (*piece && !equal(shell_word(arena, piece), piece)))
            return shell_word(arena, word);
    return *word ? word : "''";
}

const char *command_text(Arena *arena, const List *command)
{
    Text text = {.arena = arena};
    FOR_EACH (const char, word, command)
        if (text.length)
            text_format(&text, " %s", argument_text(arena, word));
        else
            text_add(&text, shell_word(arena, word));
    return text_string(&text);
}
