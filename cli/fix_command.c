/* cudaaudit fix */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/faults.h"
#include "base/list.h"
#include "base/text.h"
#include "cli/check/conclusion.h"
#include "cli/check/findings.h"
#include "cli/commands.h"
#include "cli/common/arguments.h"
#include "cli/common/enabling.h"
#include "cli/common/output.h"
#include "cli/common/target.h"
#include "cli/common/tree.h"
#include "cli/fix/account.h"
#include "cli/fix/aftermath.h"
#include "cli/fix/area.h"
#include "cli/fix/attempt.h"
#include "cli/fix/backup_index.h"
#include "cli/fix/backup_notes.h"
#include "cli/fix/obstacles.h"
#include "cli/fix/outcome.h"
#include "cli/fix/plan.h"
#include "cli/fix/preview.h"
#include "cli/fix/restore.h"
#include "cli/installers/child.h"
#include "cli/installers/installer.h"
#include "host/files.h"

enum {
    MOST_ROUNDS = 3
};

typedef struct {
    const Arguments *arguments;
    Arena *arena;
    Checkup *latest;
    Round *round;
} Repair;

static bool only_looks(const Arguments *arguments)
{
    return arguments->dry_run || (arguments->json && !arguments->yes);
}

static bool is_agreed(const Arguments *arguments, const char *question)
{
    if (arguments->yes)
        return true;
    if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO)) {
        complain("there is no terminal to ask on; nothing was changed");
        fputs("  hint: add --yes\n", stderr);
        return false;
    }
    /* What was typed while the installer was thinking is no answer to this. */
    tcflush(STDIN_FILENO, TCIFLUSH);
    fprintf(stderr, "%s [y/N] ", question);
    char answer[256] = "";
    if (!fgets(answer, sizeof answer, stdin))
        fputs("\n", stderr);
    answer[strcspn(answer, "\r\n")] = 0;
    if (!interruption() && (equal_ignoring_case(answer, "y") || equal_ignoring_case(answer, "yes")))
        return true;
    fputs("Nothing was changed.\n", stderr);
    return false;
}

/* Offers to put back what a run that was killed left half done. False if it is still so. */
static bool settle_earlier_run(const Arguments *arguments, const Area *area)
{
    Backup backup;
    BackupState state = backup_find(&backup, area);
    if (state != BACKUP_FOUND)
        return state == BACKUP_NONE;
    complain("an earlier fix was cut short in: %s", backup.summary);
    if (only_looks(arguments) || !is_agreed(arguments, "Put back what was there before it?")) {
        fprintf(
            stderr,
            "  hint: `cudaaudit fix` puts back what was there; to keep things as they are, %s\n",
            backup_removal_text(area->arena, &backup));
        return false;
    }
    notes_read(area->arena, &backup);
    Aftermath aftermath = aftermath_of(area, &backup, NULL, INSTALLER_OF_EARLIER_RUN);
    if (restore(&aftermath) == RESTORED_NOT_ALL)
        return false;
    fputs(aftermath.user_took_over
              ? "You have changed things since, so only what it left half done was put back.\n"
              : "Put back what was there before it.\n",
          stderr);
    return true;
}

/* New packages may have left the module nothing to cure. False after a complaint. */
static bool enable_if_needed(Repair *repair)
{
    if (!repair->round->plan.enable || !plan_make(repair->latest, &(List){0}).enable)
        return true;
    Switching done;
    if (!module_switch(repair->latest->target, true, &done))
        return false;
    if (done.obstacle)
        complain("the module is on only once the environment is activated: %s", done.obstacle);
    Checkup *after = examine(repair->arguments);
    repair->latest = after ? after : repair->latest;
    return true;
}

static void show_plan(const Repair *repair)
{
    if (!repair->arguments->json)
        print_plan(&repair->round->plan);
}

/* Leaves out the cures that the dry run shows would cost too much. False after a complaint. */
static bool preview_packages(Repair *repair, const char *directory)
{
    const Plan *plan = &repair->round->plan;
    Preview *preview = &repair->round->preview;
    List refused = {0};
    while (plan->package_steps.count) {
        if (!installer_is_usable(plan) || !all_is_writable(plan))
            return false;
        if (preview_run(plan, directory, preview))
            return true;
        if (!preview->refused.count)
            return false;
        list_add_all(repair->arena, &refused, &preview->refused);
        *repair->round = (Round){plan_make(repair->latest, &refused)};
        show_plan(repair);
    }
    return true;
}

static Result carry_out(Repair *repair, const char *directory)
{
    if (!preview_packages(repair, directory))
        return RESULT_NOT_STARTED;
    if (plan_is_empty(&repair->round->plan))
        return RESULT_NOTHING_TO_DO;
    bool on_packages = repair->round->plan.package_steps.count;
    if (only_looks(repair->arguments))
        return RESULT_PLANNED;
    if (!is_agreed(repair->arguments, "Go ahead?"))
        return RESULT_DECLINED;
    Result result = on_packages ? attempt_round(repair->round, &repair->latest) : RESULT_APPLIED;
    if (result != RESULT_APPLIED)
        return result;
    if (!enable_if_needed(repair) && !on_packages)
        return RESULT_NOT_STARTED;
    return RESULT_APPLIED;
}

static Result carry_out_with_directory(Repair *repair)
{
    /* uv splits the path of a constraints file at its spaces. */
    const char *base = getenv("TMPDIR");
    base = base && *base == '/' && !strchr(base, ' ') && is_directory(base) ? base : "/tmp";
    interruptions_catch();
    const char *directory = mkdtemp((char *)format(repair->arena, "%s/cudaaudit-XXXXXX", base));
    if (!directory) {
        complain("cannot make a directory in %s: %s; nothing was changed", base, strerror(errno));
        return RESULT_NOT_STARTED;
    }
    Result result = carry_out(repair, directory);
    tree_remove(directory);
    return result;
}

static int fix(const Arguments *arguments)
{
    Repair repair = {arguments, arguments->arena};
    Target *target = ARENA_NEW(repair.arena, Target);
    if (!target_open(target, arguments, path_operand(arguments, 0)) ||
        (target->context.policy.error && !target_policy_is_sound(target)))
        return EXIT_USAGE;
    target_mention_passed_over(target, "fix");
    Installer installer = installer_find(&target->context);
    Area area = area_of(repair.arena, &installer);
    if (!take_turn(&area))
        return EXIT_USAGE;
    bool settled = settle_earlier_run(arguments, &area);
    if (!settled && !arguments->json)
        return EXIT_FINDING;
    repair.latest = examine(arguments);
    if (!repair.latest)
        return EXIT_USAGE;

    const Checkup *before = repair.latest;
    Round rounds[MOST_ROUNDS];
    List made = {0};
    do {
        Plan plan = plan_make(repair.latest, &(List){0});
        if (made.count && plan_is_empty(&plan))
            break;
        repair.round = &rounds[made.count];
        *repair.round = (Round){plan};
        list_add(repair.arena, &made, repair.round);
        show_plan(&repair);
        Result result = !settled               ? RESULT_UNFINISHED
                        : plan_is_empty(&plan) ? RESULT_NOTHING_TO_DO
                                               : carry_out_with_directory(&repair);
        repair.round->result = result;
    } while (repair.round->result == RESULT_APPLIED && repair.round->plan.package_steps.count &&
             made.count < MOST_ROUNDS && !interruption() && !fault_noted());

    Outcome outcome = outcome_of(before, repair.latest);
    if (arguments->json && made.count)
        print_rounds_as_json(&made, &outcome);
    else if (rounds[0].result == RESULT_APPLIED)
        print_outcome(&rounds[0].plan, &outcome);
    interruption_pass_on();
    Result last = repair.round->result;
    bool as_asked =
        last == RESULT_NOTHING_TO_DO || last == RESULT_PLANNED || last == RESULT_APPLIED;
    return as_asked ? checkup_status(repair.latest) : EXIT_FINDING;
}

const Command fix_command = {
    .name = "fix",
    .operands = "[PATH]",
    .summary = "Cure what 'check' finds, with the environment's own installer",
    .help =
        "Shows a plan, asks, has pip, uv, conda or pixi carry it out, and checks again. If that\n"
        "fails or leaves things no better, it puts back what was there. Exits as 'check' then\n"
        "would, or 1 if the plan was declined or could not be carried out.\n"
        "\n"
        "Examples:\n"
        "  cudaaudit fix\n"
        "  cudaaudit fix --dry-run .venv\n"
        "  cudaaudit fix --yes\n",
    .options = OPTION_POLICY | OPTION_JSON | OPTION_DRY_RUN | OPTION_YES,
    .most_operands = 1,
    .run = fix,
};
