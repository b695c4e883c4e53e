#include "cli/fix/preview.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/requirements.h"
#include "base/text.h"
#include "cli/common/output.h"
#include "cli/common/saving.h"
#include "cli/fix/child.h"
#include "cli/fix/pin_keeping.h"
#include "cli/fix/tree.h"
#include "host/files.h"
#include "host/inventory.h"
#include "host/links.h"
#include "host/listing.h"
#include "policy/advice/hint.h"
#include "policy/advice/remedy.h"
#include "policy/advice/uv_lock.h"

enum {
    /* How far a project may reach for a path such as ../../wheels. */
    LEVELS_ABOVE_PROJECT = 3
};

static Installer with_constraints(const Plan *plan, const char *directory)
{
    Installer installer = plan->installer;
    const char *path = path_join(plan->checkup->arena, directory, "pins.txt");
    installer.constraints = file_exists(path) ? path : NULL;
    return installer;
}

static bool write_constraints(const Plan *plan, const char *directory)
{
    Arena *arena = plan->checkup->arena;
    Text text = {.arena = arena};
    text_add(&text, pins_as_constraints(arena, plan->checkup->inventory, &plan->package_steps));
    if (!text.length)
        return true;
    /* uv's option takes the place of its variable, so the user's own files are named here. */
    bool is_uv = plan->installer.manager == MANAGER_UV;
    List own = string_split(arena, is_uv ? getenv("UV_CONSTRAINT") : NULL, " ");
    FOR_EACH (const char, file, &own)
        if (*file)
            text_format(&text, "-c %s\n", strstr(file, "://") ? file : path_absolute(arena, file));
    return save_new(path_join(arena, directory, "pins.txt"), text_string(&text));
}

Script script_to_run(const Plan *plan, const char *directory)
{
    Installer installer = with_constraints(plan, directory);
    return script_for(&installer, &plan->package_steps);
}

static bool copy_text(Arena *arena, const char *from, const char *to)
{
    Text text = {.arena = arena};
    int error = -file_read(from, (size_t)1 << 30, &text);
    if (!error && make_parents(arena, to))
        return file_exists(to) || save_new(to, text_string(&text));
    complain("cannot copy %s: %s", from, strerror(error ? error : errno));
    return false;
}

static void link_the_rest(Listings *listings, const char *directory, const char *mirror)
{
    Arena *arena = listings->arena;
    const Listing *listing = directory_list(listings, directory);
    for (const char *name = NULL; (name = listing_next(listing, name));) {
        /* Of pixi's own directory only the settings: it would write to its environments. */
        const char *from =
            path_join(arena, directory, equal(name, ".pixi") ? ".pixi/config.toml" : name);
        const char *to = format(arena, "%s%s", mirror, from);
        if (!make_parents(arena, to) || symlink(from, to) != 0)
            continue;
    }
}

/* `uv add` and `pixi add` have no dry run. So they get copies of the files that they edit, among
 * links to all else that is around those. */
static bool mirror_project(const Plan *plan, const char *mirror, Installer *installer)
{
    Arena *arena = plan->checkup->arena;
    FOR_EACH (const char, file, &plan->script.files)
        if (!copy_text(arena, file, format(arena, "%s%s", mirror, file)))
            return false;
    const char *top = path_parent(arena, installer->manifest);
    for (int level = 0; level < LEVELS_ABOVE_PROJECT; level++)
        top = path_parent(arena, top);
    Listings listings = {.arena = arena};
    FOR_EACH (const char, file, &plan->script.files)
        for (const char *at = file; at[1] && !equal(at, top) && path_within(at, top);) {
            at = path_parent(arena, at);
            link_the_rest(&listings, at, mirror);
        }
    installer->manifest = format(arena, "%s%s", mirror, installer->manifest);
    return true;
}

static List edited_manifests(const Plan *plan, const char *mirror)
{
    Arena *arena = plan->checkup->arena;
    List manifests = {0};
    FOR_EACH (const char, file, &plan->script.files) {
        Text text = {.arena = arena};
        file_read(format(arena, "%s%s", mirror, file), (size_t)1 << 30, &text);
        Change *change = equal(file, plan->installer.lock) ? NULL : ARENA_NEW(arena, Change);
        if (change)
            *change = (Change){file, text_string(&text)};
        list_add(arena, &manifests, change);
    }
    return manifests;
}

static const char *without_colours(Arena *arena, const char *output)
{
    Text text = {.arena = arena};
    for (const char *start; (start = strstr(output, "\033["));) {
        text_add_bytes(&text, output, (size_t)(start - output));
        output = start + 2 + strspn(start + 2, "0123456789;");
        output += !!*output;
    }
    text_add(&text, output);
    return text_string(&text);
}

/* Installers lay their lists out in many ways, and all of them name the packages. */
static List names_in(Arena *arena, const char *output)
{
    List names = {0};
    List words = string_split(arena, without_colours(arena, output), " \t\r\n=<>~!()[],;:@'\"");
    FOR_EACH (const char, word, &words) {
        if (!*word || strchr(word, '/'))
            continue;
        list_add(arena, &names, package_name(arena, word, strlen(word)));
        /* pip writes NAME-VERSION, and conda NAME-VERSION-BUILD. */
        for (const char *dash = word; (dash = strchr(dash + 1, '-'));)
            if (is_digit(dash[1]))
                list_add(arena, &names, package_name(arena, word, (size_t)(dash - word)));
    }
    return names;
}

/* Editing a manifest has the project's own packages built again, which no dry run tells. */
static void name_local_packages(const Plan *plan, List *names)
{
    Arena *arena = plan->checkup->arena;
    UvLock lock = plan->installer.manager == MANAGER_UV_PROJECT
                      ? uv_lock_read(arena, plan->installer.lock)
                      : (UvLock){0};
    FOR_EACH (const LockedPackage, package, &lock.packages)
        list_add(arena, names, package->index ? NULL : package->name);
    FOR_EACH (const Installed, installed, &plan->checkup->inventory->packages) {
        Text source = {.arena = arena};
        file_read(path_join(arena, installed->package.metadata, "direct_url.json"), 8192, &source);
        if (strstr(text_string(&source), "\"dir_info\""))
            list_add(arena, names, installed->package.name);
    }
}

static void name_changes(const Plan *plan, const char *output, Preview *preview)
{
    Arena *arena = plan->checkup->arena;
    preview->names = names_in(arena, output);
    FOR_EACH (const Step, step, &plan->package_steps) {
        const char *name = package_name(arena, step->name, strlen(step->name));
        /* An installer can be set to say nothing. */
        if (step->kind != STEP_REMOVE && !list_has_string(&preview->names, name))
            preview->may_change_any = true;
    }
    FOR_EACH (const Step, step, &plan->package_steps)
        list_add(arena, &preview->names, package_name(arena, step->name, strlen(step->name)));
    if (plan->installer.manifest)
        name_local_packages(plan, &preview->names);
}

bool preview_run(const Plan *plan, const char *directory, Preview *preview)
{
    Arena *arena = plan->checkup->arena;
    const Inventory *inventory = plan->checkup->inventory;
    if (!write_constraints(plan, directory))
        return false;
    Installer installer = with_constraints(plan, directory);
    installer.dry_run = true;
    const char *mirror = path_join(arena, directory, "copy");
    if (installer.manifest && !mirror_project(plan, mirror, &installer))
        return false;

    Text output = {.arena = arena};
    Script script = script_for(&installer, &plan->package_steps);
    FOR_EACH (const List, command, &script.commands) {
        const char *failure = child_run(&installer, command, &output);
        preview->output = text_string(&output);
        /* pip has had one since 22.2. */
        if (failure && !interruption() && strstr(preview->output, "no such option: --dry-run")) {
            complain("this pip has no dry run, so what else it would change is not known");
            preview->may_change_any = true;
            break;
        }
        if (!failure)
            continue;
        complain("%s's dry run %s; nothing was changed", plan_tool(plan), failure);
        List kept =
            interruption() ? (List){0} : pins_on_changes(arena, inventory, &plan->package_steps);
        FOR_EACH (const char, pin, &kept)
            fprintf(stderr, "  note: %s\n", printable(arena, pin));
        return false;
    }
    if (installer.manifest)
        preview->manifests = edited_manifests(plan, mirror);
    /* Only the constraints are needed from here on, and a kill would leave the rest behind. */
    tree_remove(mirror);
    name_changes(plan, text_string(&output), preview);
    return true;
}
