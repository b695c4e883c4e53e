#include "cli/check/damage.h"

#include <elf.h>
#include <string.h>

#include "base/arena.h"
#include "base/list.h"
#include "base/map.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "cli/rehearsal/components.h"
#include "cli/rehearsal/scan.h"
#include "cli/remedy/package_remedies.h"
#include "cli/subject/inventory.h"
#include "host/files.h"
#include "host/links.h"
#include "policy/advice/labels.h"
#include "policy/advice/remedy.h"
#include "policy/catalog/known_packages.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"

/* The damaged file may have been the only one to show that the package uses CUDA. */
static bool matters(const Checkup *checkup, const Installed *owner)
{
    FOR_EACH (const Dependency, dependency, &owner->dependencies)
        if (!dependency->extra &&
            (is_nvidias_package(dependency->requirement.name) ||
             package_has_trait(dependency->requirement.name, PACKAGE_FRAMEWORK)))
            return true;
    const Component *component = component_of(&checkup->components, owner);
    return is_nvidias_package(owner->package.name) || known_package(owner->package.name)->name[0] ||
           (component && component->uses_cuda);
}

static void report(Checkup *checkup, const Installed *owner, const char *path, const char *headline)
{
    Remedy remedy = owner ? remedy_reinstall(checkup->context, &owner->package) : (Remedy){0};
    const char *subject = owner ? owner->package.metadata : path;
    if (!owner || !matters(checkup, owner)) {
        finding_add(checkup, KIND_UNREADABLE, subject, owner, headline, remedy);
        return;
    }
    Finding *finding = finding_add(checkup, KIND_DAMAGED, subject, owner, headline, remedy);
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
static bool is_vital(LibraryName name)
{
    return (name.kind == NAME_SONAME || name.kind == NAME_FULL_VERSION) &&
           (library_is_basic(name.library) ||
            name.library->traits & (TRAIT_ESSENTIAL | TRAIT_ONE_PER_PROCESS));
}

static bool starts_like_elf(Arena *arena, const char *path)
{
    Text start = {.arena = arena};
    file_read(path, SELFMAG, &start);
    return equal(start.data, ELFMAG);
}

/* What has become of a file that a package lists, if that does harm; else NULL. `sonames` are those
 * of the sound files. */
static const char *loss_of(Checkup *checkup, const Map *sonames, const Installed *owner,
                           const char *path)
{
    const char *file = path_base(path);
    LibraryName name = catalog_parse(path);
    if (!strstr(file, ".so") || (name.library ? !is_vital(name) : map_get(sonames, file) != NULL))
        return NULL;
    bool is_needed = name.library || map_get(&checkup->scan.users, file);
    if (file_exists(path))
        return is_needed && !name.library && !starts_like_elf(checkup->arena, path)
                   ? "is no library"
                   : NULL;
    /* conda's links lead to other packages' files. An installer may link a wheel's to its cache. */
    return (path_link(checkup->arena, path) ? !owner->build : is_needed) ? "has gone" : NULL;
}

static void check_gone(Checkup *checkup, const Map *sonames, const char *path)
{
    const Installed *owner = owner_of_file(checkup, path);
    const char *loss =
        owner && matters(checkup, owner) ? loss_of(checkup, sonames, owner, path) : NULL;
    if (!loss)
        return;
    const char *cause = cause_of_package(checkup, owner->package.name);
    FOR_EACH (const Finding, finding, &checkup->findings)
        if (equal(finding->cause, cause) && !finding->is_note && finding->kind == KIND_MISSING)
            return;
    report(checkup, owner, path,
           format(checkup->arena, "%s is installed, but its %s %s",
                  installed_text(checkup->arena, owner), path_base(path), loss));
}

static bool holds_recorded_file(const Checkup *checkup, const char *directory)
{
    Arena scratch = {0};
    bool holds = false;
    FOR_EACH (const Installed, installed, &checkup->inventory->packages) {
        const char *inside = holds ? NULL : path_within(directory, installed->home);
        Text record = {.arena = &scratch};
        text_add(&record, "\n");
        if (inside)
            file_read(path_join(&scratch, installed->package.metadata, "RECORD"), (size_t)64 << 20,
                      &record);
        holds |= inside && strstr(text_string(&record), format(&scratch, "\n%s/", inside));
        arena_reset(&scratch);
    }
    arena_release(&scratch);
    return holds;
}

void check_damaged_files(Checkup *checkup)
{
    Arena *arena = checkup->arena;
    FOR_EACH (const Skipped, skipped, &checkup->scan.skipped)
        check_skipped(checkup, skipped);
    if (checkup->target->file)
        return;
    Map sonames = {0};
    FOR_EACH (const Binary, binary, &checkup->scan.binaries)
        map_put(arena, &sonames, binary->soname, binary);
    FOR_EACH (const char, path, &checkup->inventory->files)
        check_gone(checkup, &sonames, path);
    FOR_EACH (const Installed, installed, &checkup->inventory->packages)
        if (installed->damage)
            finding_add(checkup, KIND_UNREADABLE, installed->package.name, installed,
                        format(arena, "the requirements in %s were skipped: %s",
                               path_for_reader(checkup->context, installed->package.metadata),
                               installed->damage),
                        remedy_reinstall(checkup->context, &installed->package));
    FOR_EACH (const char, path, &checkup->scan.leftovers) {
        if (holds_recorded_file(checkup, path))
            continue;
        const char *shown = path_for_reader(checkup->context, path);
        finding_add(checkup, KIND_LEFTOVER, path, NULL,
                    format(arena, "%s is left from an interrupted pip, and is no install", shown),
                    remedy_in_words(arena, format(arena, "rm -r %s", shell_word(arena, shown))));
    }
}
