#include "policy/advice/hint.h"

#include "base/arena.h"
#include "base/list.h"
#include "base/quote.h"
#include "base/text.h"
#include "host/environment.h"
#include "policy/advice/installer.h"
#include "policy/advice/labels.h"

static const char *requirement(Arena *arena, const Step *step)
{
    const char *exact = step->value ? after_prefix(step->value, "==") : NULL;
    if (exact && !ends_with(exact, "*"))
        return format(arena, "%s==%s", shell_word(arena, step->name), shell_word(arena, exact));
    return shell_word(arena, format(arena, "%s%s", step->name, step->value ? step->value : ""));
}

static const char *install_command(Context *context, const Step *step)
{
    Arena *scratch = context->scratch;
    const char *wanted = requirement(scratch, step);
    if (step->conda_major) {
        const char *prefix = environment_prefix(&context->environment);
        return format(scratch, "%s install -y -p %s -c conda-forge %s 'cuda-version=%d.*'",
                      conda_tool(scratch, prefix), shell_word(scratch, prefix), wanted,
                      step->conda_major);
    }
    Text text = {.arena = scratch};
    text_add(&text, pip_command(context, "install"));
    text_add(&text, step->kind == STEP_UPGRADE   ? " -U"
                    : step->kind != STEP_INSTALL ? " --force-reinstall"
                                                 : "");
    text_add(&text, step->alone ? " --no-deps" : "");
    if (step->kind == STEP_REBUILD)
        text_format(&text, " --no-binary %s", shell_word(scratch, step->name));
    text_format(&text, " %s", wanted);
    return text_string(&text);
}

static const char *path_word(Context *context, const char *path)
{
    return shell_word(context->scratch, path_for_reader(context, path));
}

static const char *step_text(Context *context, const Step *step)
{
    Arena *scratch = context->scratch;
    switch (step->kind) {
    case STEP_REMOVE:
        return format(scratch, "%s %s", pip_command(context, "uninstall"),
                      shell_word(scratch, step->name));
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
    case STEP_ADVICE:
        return step->value;
    default:
        return install_command(context, step);
    }
}

const char *hint_text(Context *context, Remedy remedy)
{
    Text text = {.arena = context->scratch};
    const Step *previous = NULL;
    FOR_EACH (const Step, step, &remedy.steps) {
        if (previous && previous->kind == STEP_REMOVE && step->kind == STEP_REMOVE)
            text_format(&text, " %s", shell_word(context->scratch, step->name));
        else
            text_format(&text, "%s%s", previous ? " && " : "", step_text(context, step));
        previous = step;
    }
    return text.data;
}
