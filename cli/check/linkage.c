#include "cli/check/linkage.h"

#include <string.h>

#include "base/arena.h"
#include "base/list.h"
#include "base/map.h"
#include "base/path.h"
#include "base/requirements.h"
#include "base/text.h"
#include "cli/remedy/build_remedies.h"
#include "cli/remedy/pins.h"
#include "cli/subject/builds.h"
#include "cli/subject/components.h"
#include "cli/subject/details.h"
#include "cli/subject/inventory.h"
#include "cli/subject/scan.h"
#include "host/machine.h"
#include "host/search.h"
#include "policy/advice/remedy.h"
#include "policy/catalog/known_packages.h"
#include "policy/catalog/names.h"
#include "policy/copies/context.h"

typedef struct {
    Checkup *checkup;
    const Component *framework;
    const char *project;
    Map by_soname;  /* every scanned binary, and the system's as they are found */
    List libraries; /* of Binary: the framework's own, those that extensions link first */
    Arena scratch;  /* for one extension */
    Map sought;     /* the names that have been looked for on the system */
    Map defined;    /* the symbols that the framework has been seen to have */
} Linker;

/* Takes out of the list the symbols that a file defines. */
static void drop_defined(Linker *linker, List *symbols, const Binary *binary, bool remember)
{
    List defined = take_defined(&linker->scratch, symbols, binary);
    FOR_EACH (const char, name, remember ? &defined : &(List){0})
        map_add_new(linker->checkup->arena, &linker->defined, name);
}

static bool is_frameworks_symbol(const char *name)
{
    static const char marks[][16] = {"N3c10",   "NK3c10",   "N2at",   "NK2at",
                                     "N5torch", "NK5torch", "torch_", "N10tensorflow"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(name, marks[i]))
            return true;
    return false;
}

/* Python itself has its own, and CUDA's are judged with the library that has them. */
static bool is_judged_elsewhere(const char *name)
{
    static const char prefixes[][8] = {"Py", "cu", "nv", "nccl", "npp", "MPI_"};
    while (*name == '_')
        name++;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (after_prefix(name, prefixes[i]))
            return true;
    return false;
}

/* A library that the environment does not have, as the loader would find it. NULL if it would not.
 */
static const Binary *system_library(Linker *linker, const char *name)
{
    Checkup *checkup = linker->checkup;
    Machine *machine = &checkup->context->machine;
    if (!map_add_new(checkup->arena, &linker->sought, name))
        return NULL;
    List steps = search_order(machine, &linker->scratch, &checkup->target->program);
    FOR_EACH (const SearchStep, step, &steps) {
        const char *path = search_path(machine, checkup->arena, step, name);
        const Binary *binary = path ? library_outside(checkup->arena, path, name) : NULL;
        if (!binary)
            continue;
        map_put(checkup->arena, &linker->by_soname, name, binary);
        return binary;
    }
    return NULL;
}

static List imports_to_judge(Linker *linker, const Binary *binary)
{
    List imports = {0};
    List all = unversioned_imports(&linker->scratch, binary);
    FOR_EACH (const char, name, &all)
        if (!is_judged_elsewhere(name) && !map_get(&linker->defined, name))
            list_add(&linker->scratch, &imports, name);
    return imports;
}

/* A symbol or a library that the extension needs and nothing has, or NULL. */
static const char *first_lacking(Linker *linker, const Binary *binary)
{
    List linked = {0};
    list_add(&linker->scratch, &linked, binary);
    bool is_all_seen = true;
    for (size_t i = 0; i < linked.count; i++) {
        FOR_EACH (const char, name, &((const Binary *)linked.items[i])->needed) {
            const Binary *library = map_get(&linker->by_soname, name);
            if (!library && !i && framework_of_library(name))
                return name;
            if (catalog_parse(name).library)
                continue;
            library = library ? library : system_library(linker, name);
            is_all_seen &= library != NULL;
            if (!list_has(&linked, library))
                list_add(&linker->scratch, &linked, library);
        }
    }
    List imports = imports_to_judge(linker, binary);
    FOR_EACH (const Binary, library, &linker->libraries)
        drop_defined(linker, &imports, library, true);
    FOR_EACH (const Binary, library, &linked)
        drop_defined(linker, &imports, library, false);
    FOR_EACH (const Binary, sibling, &binary->component->binaries)
        drop_defined(linker, &imports, sibling, false);
    FOR_EACH (const char, name, &imports)
        if (is_all_seen || is_frameworks_symbol(name))
            return name;
    return NULL;
}

static bool links_it(const Linker *linker, const Binary *binary)
{
    FOR_EACH (const char, name, &binary->needed) {
        const KnownPackage *known = framework_of_library(name);
        if (known && equal(known->project, linker->project))
            return !binary->is_unused;
    }
    return false;
}

/* As in core6.so and core7.so, of which the package picks one. */
static bool differ_only_in_digits(const char *a, const char *b)
{
    static const char digits[] = "0123456789";
    bool differ = !equal(a, b);
    while (*a && *b) {
        if (is_digit(*a) && is_digit(*b)) {
            a += strspn(a, digits);
            b += strspn(b, digits);
        } else if (*a++ != *b++) {
            return false;
        }
    }
    return differ && *a == *b;
}

/* A package with a file for each torch, such as addon_torch29.so, can also do without any. */
static bool has_alternative(Linker *linker, const Binary *binary)
{
    bool is_for_one_torch = pattern_matches("*torch2*", path_base(binary->path));
    FOR_EACH (const Binary, sibling, &binary->component->binaries)
        if (differ_only_in_digits(binary->path, sibling->path) &&
            (is_for_one_torch || !first_lacking(linker, sibling)))
            return true;
    return false;
}

static void report(Linker *linker, const Binary *binary, const char *lacking)
{
    Checkup *checkup = linker->checkup;
    Context *context = checkup->context;
    Arena *arena = checkup->arena;
    const Package *installed = binary->component->installed;
    const Package *framework = linker->framework->installed;
    const char *name = component_text(context, binary->component);
    const Dependency *pin = installed ? installed_requires(installed, framework->name) : NULL;
    bool is_cpu_build = linker->framework->major == BUILT_WITHOUT_CUDA && strstr(lacking, "cuda");
    const char *headline =
        format(arena, "%s is built for %s %s than the installed %s: %s needs %s%s", name,
               is_cpu_build ? "CUDA, and so for another" : "another", linker->project,
               package_text(arena, framework), path_base(binary->path), lacking,
               pin && !dependency_allows(arena, pin, framework)
                   ? format(arena, "; %s", pin_text(arena, pin))
                   : "");
    Remedy remedy =
        is_cpu_build ? remedy_in_words(arena, format(arena, "replace %s with a build for CUDA",
                                                     framework->name))
        : installed
            ? remedy_for_extension(context, checkup->subject.inventory, installed, framework)
            : remedy_in_words(arena, "build it again in this environment");
    finding_add_with_cause(checkup, KIND_WRONG_FRAMEWORK, installed ? installed->name : name,
                           installed, headline, remedy,
                           installed ? cause_of_package(checkup, installed->name) : NULL);
}

/* The first file that fails speaks for its package. */
static void check_component(Linker *linker, const Component *component)
{
    FOR_EACH (const Binary, binary, &component->binaries) {
        arena_reset(&linker->scratch);
        const char *lacking = links_it(linker, binary) ? first_lacking(linker, binary) : NULL;
        if (lacking && !has_alternative(linker, binary)) {
            report(linker, binary, lacking);
            return;
        }
    }
}

static void check_against(Checkup *checkup, const Scan *scan, const Component *framework)
{
    Linker linker = {checkup, framework, component_known(framework)->project};
    List others = {0};
    FOR_EACH (const Binary, binary, &scan->binaries) {
        map_put(checkup->arena, &linker.by_soname, binary->soname, binary);
        const Package *owner =
            binary->component ? binary->component->installed : owner_of_file(checkup, binary->path);
        if (owner && equal(known_package(owner->name)->project, linker.project))
            list_add(checkup->arena,
                     framework_of_library(binary->soname) ? &linker.libraries : &others, binary);
    }
    /* With none of its libraries in sight there is nothing to compare with. */
    bool is_in_sight = linker.libraries.count;
    list_add_all(checkup->arena, &linker.libraries, &others);
    FOR_EACH (const Component, component, &checkup->subject.components.all)
        if (is_in_sight && component->links_framework && !component->has_wrong_major)
            check_component(&linker, component);
    arena_release(&linker.scratch);
}

void check_linkage(Checkup *checkup)
{
    bool has_extension = false;
    FOR_EACH (const Component, component, &checkup->subject.components.all)
        has_extension |= component->links_framework;
    if (!has_extension)
        return;
    Scan scan = checkup->subject.scan;
    if (checkup->target->file || checkup->target->directory) {
        scan = scan_environment(checkup->target);
        list_add_all(checkup->arena, &scan.binaries, &checkup->subject.scan.binaries);
    }
    List projects = {0};
    FOR_EACH (const Component, component, &checkup->subject.components.all) {
        const KnownPackage *known = component_known(component);
        bool is_leader =
            component == checkup->subject.components.framework ||
            !equal(known->project, component_known(checkup->subject.components.framework)->project);
        if (known->links[0][0] && is_leader && !list_has_string(&projects, known->project)) {
            list_add(checkup->arena, &projects, known->project);
            check_against(checkup, &scan, component);
        }
    }
}
