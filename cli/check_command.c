/* cudaaudit check */
#include <stdio.h>
#include <string.h>

#include "base/arena.h"
#include "base/json.h"
#include "base/list.h"
#include "base/quote.h"
#include "base/text.h"
#include "cli/check/analyses.h"
#include "cli/check/findings.h"
#include "cli/commands.h"
#include "cli/common/arguments.h"
#include "cli/common/audit_variable.h"
#include "cli/common/output.h"
#include "cli/common/target.h"
#include "host/files.h"
#include "host/process.h"
#include "policy/advice/advice.h"
#include "policy/advice/hint.h"
#include "policy/advice/json_fields.h"
#include "policy/advice/labels.h"
#include "policy/advice/remedy.h"
#include "policy/copies/context.h"

static bool module_is_on(Checkup *checkup)
{
    List entries =
        string_split(checkup->arena, process_variable(&checkup->target->process, "LD_AUDIT"), ":");
    FOR_EACH (const char, entry, &entries)
        if (is_module_entry(entry) && (!strchr(entry, '/') || file_exists(entry)))
            return true;
    return false;
}

/* Where the module is the cure, the remedy is to turn it on here and now. */
static Remedy remedy_for(Checkup *checkup, const Finding *finding)
{
    Arena *arena = checkup->arena;
    Remedy turn_on = remedy_of(arena, (Step){STEP_TURN_ON});
    /* `init` overwrites nothing, and a policy that is in force is for its owner to change. */
    if (finding->newest_cures && !checkup->context->policy.file && !file_exists("policy.yaml"))
        return remedy_then(
            arena, remedy_of(arena, (Step){STEP_WRITE_POLICY, checkup->target->path}), turn_on);
    if (finding->fixed)
        return module_is_on(checkup) ? (Remedy){0} : turn_on;
    return finding->advice.remedy;
}

static void print_text(Checkup *checkup, size_t unfixed)
{
    Arena *arena = checkup->arena;
    Context *context = checkup->context;
    const char *name = printable(arena, path_for_reader(context, checkup->target->path));
    size_t count = checkup->findings.count;
    if (!count) {
        printf("%s: %s (%s read)\n", name, styled(arena, STYLE_GOOD, "no problems"),
               counted(arena, checkup->rehearsal.files, "ELF file", "ELF files"));
        return;
    }
    FOR_EACH (const Finding, finding, &checkup->findings)
        printf("%s %s\n\n",
               finding->fixed ? styled(arena, STYLE_GOOD, "[the module fixes this]")
                              : styled(arena, STYLE_BAD, "[needs your action]"),
               advice_text(context, &finding->advice));
    printf("%s: %s; the module fixes %s\n", name, counted(arena, count, "finding", "findings"),
           unfixed == count ? "none"
           : unfixed        ? format(arena, "%zu", count - unfixed)
           : count > 1      ? "them all"
                            : "it");
}

static void print_json(Checkup *checkup)
{
    Text json = document_begin(checkup->arena);
    json_string(&json, "target", checkup->target->path);
    json_string(&json, "policy", checkup->context->policy.file);
    json_number(&json, "files", (long)checkup->rehearsal.files);
    json_open(&json, "findings", '[');
    FOR_EACH (const Finding, finding, &checkup->findings) {
        json_open(&json, NULL, '{');
        json_string(&json, "kind", finding->kind);
        json_string(&json, "library", finding->library);
        json_string(&json, "message", finding->advice.headline);
        json_truth(&json, "fixed", finding->fixed);
        json_string(&json, "hint", hint_text(checkup->context, finding->advice.remedy));
        json_open(&json, "copies", '[');
        FOR_EACH (const Evidence, evidence, &finding->advice.evidence) {
            json_open(&json, NULL, '{');
            copy_to_json(checkup->context, evidence->copy, &json);
            json_string(&json, "note", evidence->note);
            json_close(&json, '}');
        }
        json_close(&json, ']');
        json_close(&json, '}');
    }
    json_close(&json, ']');
    document_end(&json);
}

static int check(const Arguments *arguments)
{
    Target target;
    Checkup checkup;
    if (!target_open(&target, arguments, path_operand(arguments, 0)))
        return EXIT_USAGE;
    checkup_run(&checkup, &target);

    /* What the user must act on comes last, next to the prompt. */
    List fixed = {0};
    List unfixed = {0};
    FOR_EACH (Finding, finding, &checkup.findings) {
        finding->advice.remedy = remedy_for(&checkup, finding);
        list_add(checkup.arena, finding->fixed ? &fixed : &unfixed, finding);
    }
    checkup.findings = fixed;
    list_add_all(checkup.arena, &checkup.findings, &unfixed);
    if (arguments->json)
        print_json(&checkup);
    else
        print_text(&checkup, unfixed.count);
    return target.context.policy.error ? EXIT_USAGE : unfixed.count ? EXIT_FINDING : EXIT_SUCCESS;
}

const Command check_command = {
    .name = "check",
    .operands = "[PATH]",
    .summary = "Find what would go wrong, without running anything",
    .help =
        "PATH is an environment, a program, a library or a directory; by default the active\n"
        "environment, else that of python3. Exits 1 on a finding that the module would not fix.\n"
        "\n"
        "Examples:\n"
        "  cudaaudit check\n"
        "  cudaaudit check .venv\n"
        "  cudaaudit check --json build/my_program\n",
    .options = OPTION_POLICY | OPTION_JSON,
    .most_operands = 1,
    .run = check,
};
