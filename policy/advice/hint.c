#include "policy/advice/hint.h"

#include <string.h>

#include "base/quote.h"
#include "base/text.h"
#include "policy/advice/pixi_commands.h"
#include "policy/advice/prefix_commands.h"
#include "policy/advice/uv_commands.h"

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

static const char *path_word(Context *context, const char *path)
{
    return shell_word(context->scratch, command_path(context, path));
}

static const char *step_text(Context *context, const Step *step)
{
    Arena *scratch = context->scratch;
    switch (step->kind) {
    case STEP_TURN_ON:
        return "eval \"$(cudaaudit env)\"";
    case STEP_ENABLE:
        return format(scratch, "cudaaudit enable %s", path_word(context, step->name));
    case STEP_SET_VARIABLE:
        return step->value
                   ? format(scratch, "export %s=%s", step->name, shell_word(scratch, step->value))
                   : format(scratch, "unset %s", step->name);
    case STEP_PREPEND_VARIABLE:
        return format(scratch, "export %s=%s${%s:+:$%s}", step->name,
                      shell_word(scratch, step->value), step->name, step->name);
    case STEP_WRITE_POLICY:
        return format(scratch, "cudaaudit init %s", path_word(context, step->name));
    case STEP_EDIT_POLICY:
        return format(scratch, "${EDITOR:-vi} %s%s",
                      step->line ? format(scratch, "+%d ", step->line) : "",
                      path_word(context, context->policy.file));
    default:
        return step->value;
    }
}

static void add_part(Text *text, const char *part)
{
    text_format(text, "%s%s", text->length ? " && " : "", part);
}

const char *hint_text(Context *context, Remedy remedy)
{
    Arena *scratch = context->scratch;
    Text text = {.arena = scratch};
    List package_steps = {0};
    FOR_EACH (const Step, step, &remedy.steps)
        list_add(scratch, &package_steps, step_changes_packages(step) ? step : NULL);
    if (package_steps.count) {
        Installer installer = installer_find(context);
        Script script = script_for(&installer, &package_steps);
        if (script.by_hand)
            return script.by_hand;
        FOR_EACH (const List, command, &script.commands)
            add_part(&text, command_text(scratch, command));
    }
    FOR_EACH (const Step, step, &remedy.steps)
        if (!step_changes_packages(step))
            add_part(&text, step_text(context, step));
    return text.data;
}
