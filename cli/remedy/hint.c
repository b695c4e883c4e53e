#include "cli/remedy/hint.h"

#include "base/text.h"
#include "cli/installers/script.h"
#include "policy/advice/advice.h"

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
        text_add(&text, script_text(scratch, &script));
    }
    FOR_EACH (const Step, step, &remedy.steps)
        if (!step_changes_packages(step))
            text_format(&text, "%s%s", text.length ? " && " : "", step_text(context, step));
    return text.data;
}
