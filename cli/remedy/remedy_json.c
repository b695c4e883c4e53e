#include "cli/remedy/remedy_json.h"

#include "base/json.h"
#include "base/list.h"
#include "cli/installers/installer.h"

static const char actions[][20] = {
    [STEP_INSTALL] = "install",
    [STEP_UPGRADE] = "upgrade",
    [STEP_REINSTALL] = "reinstall",
    [STEP_REBUILD] = "rebuild",
    [STEP_REMOVE] = "remove",
    [STEP_TURN_ON] = "turn_on",
    [STEP_ENABLE] = "enable",
    [STEP_SET_VARIABLE] = "set_variable",
    [STEP_PREPEND_VARIABLE] = "prepend_variable",
    [STEP_WRITE_POLICY] = "write_policy",
    [STEP_EDIT_POLICY] = "edit_policy",
    [STEP_ADVICE] = "advice",
};

void step_to_json(Context *context, const Step *step, Text *json)
{
    json_string(json, "action", actions[step->kind]);
    if (step_changes_packages(step)) {
        Installer installer = installer_find(context);
        json_string(json, "package", installer_spelling(&installer, step));
        json_string(json, "version", step->value);
        json_string(json, "format", installer_uses_conda(&installer, step) ? "conda" : "wheel");
        json_string(json, "index", step->index);
    } else if (step->kind == STEP_SET_VARIABLE || step->kind == STEP_PREPEND_VARIABLE) {
        json_string(json, "variable", step->name);
        json_string(json, "value", step->value);
    } else if (step->kind == STEP_ENABLE || step->kind == STEP_WRITE_POLICY) {
        json_string(json, "path", step->name);
    } else if (step->kind == STEP_EDIT_POLICY) {
        json_string(json, "path", context->policy.file);
        json_known_number(json, "line", step->line);
    } else if (step->kind == STEP_ADVICE) {
        json_string(json, "text", step->value);
    }
}

void remedy_to_json(Context *context, Remedy remedy, Text *json)
{
    json_open(json, "remedy", '[');
    FOR_EACH (const Step, step, &remedy.steps) {
        json_open(json, NULL, '{');
        step_to_json(context, step, json);
        json_close(json, '}');
    }
    json_close(json, ']');
}
