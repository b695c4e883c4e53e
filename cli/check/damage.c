#include "cli/check/damage.h"

#include "base/arena.h"
#include "base/list.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "cli/rehearsal/components.h"
#include "cli/rehearsal/scan.h"
#include "host/files.h"
#include "host/inventory.h"
#include "host/links.h"
#include "policy/advice/labels.h"
#include "policy/advice/package_remedies.h"
#include "policy/advice/remedy.h"
#include "policy/catalog/known_packages.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"

static void report(Checkup *checkup, const Installed *owner, const char *path, const char *headline)
{
    const Component *component = component_of(&checkup->components, owner);
    bool matters = owner && (is_nvidias_package(owner->package.name) ||
                             known_package(owner->package.name)->name[0] ||
                             (component && component->uses_cuda));
    Remedy remedy = owner ? remedy_reinstall(checkup->context, &owner->package) : (Remedy){0};
    const char *subject = owner ? owner->package.metadata : path;
    if (!matters) {
        note_add(checkup, "unreadable", subject, owner, headline, remedy);
        return;
    }
    Finding *finding = finding_add(checkup, "damaged", subject, owner, headline, remedy);
    if (finding)
        finding->cause = cause_of_package(checkup, owner->package.name);
}

static void check_skipped(Checkup *checkup, const Skipped *skipped)
{
    Arena *arena = checkup->arena;
    const Installed *owner = owner_of_file(checkup, skipped->path);
    const char *path = path_for_reader(checkup->context, skipped->path);
    report(checkup, owner, skipped->path,
           format(arena, "%s%s was skipped: %s", path,
                  owner ? format(arena, " (%s)", installed_text(arena, owner)) : "",
                  skipped->reason));
}

/* The loader would take another copy in silence, or the file is only ever opened by dlopen. */
static void check_gone(Checkup *checkup, const char *path)
{
    LibraryName name = catalog_parse(path);
    const Installed *owner = name.kind == NAME_SONAME || name.kind == NAME_FULL_VERSION
                                 ? owner_of_file(checkup, path)
                                 : NULL;
    if (!owner || file_exists(path) || path_link(checkup->arena, path) ||
        (!library_is_basic(name.library) &&
         !(name.library->traits & (TRAIT_ESSENTIAL | TRAIT_ONE_PER_PROCESS))))
        return;
    const char *cause = cause_of_package(checkup, owner->package.name);
    FOR_EACH (const Finding, finding, &checkup->findings)
        if (equal(finding->cause, cause) && !finding->is_note && equal(finding->kind, "missing"))
            return;
    report(checkup, owner, path,
           format(checkup->arena, "%s is installed, but its %s has gone",
                  installed_text(checkup->arena, owner), path_base(path)));
}

void check_damaged_files(Checkup *checkup)
{
    Arena *arena = checkup->arena;
    FOR_EACH (const Skipped, skipped, &checkup->scan.skipped)
        check_skipped(checkup, skipped);
    if (checkup->target->file)
        return;
    FOR_EACH (const char, path, &checkup->inventory->files)
        check_gone(checkup, path);
    FOR_EACH (const Installed, installed, &checkup->inventory->packages)
        if (installed->damage)
            note_add(checkup, "unreadable", installed->package.name, installed,
                     format(arena, "the requirements in %s were skipped: %s",
                            path_for_reader(checkup->context, installed->package.metadata),
                            installed->damage),
                     remedy_reinstall(checkup->context, &installed->package));
    FOR_EACH (const char, path, &checkup->scan.leftovers) {
        const char *shown = path_for_reader(checkup->context, path);
        note_add(checkup, "leftover", path, NULL,
                 format(arena, "%s is left from an interrupted pip, and is no install", shown),
                 remedy_in_words(arena, format(arena, "rm -r %s", shell_word(arena, shown))));
    }
}
