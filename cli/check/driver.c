#include "cli/check/driver.h"

#include <string.h>

#include "base/arena.h"
#include "base/list.h"
#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/rehearsal/need.h"
#include "cli/rehearsal/rehearsal.h"
#include "cli/remedy/build_remedies.h"
#include "cli/subject/components.h"
#include "cli/subject/hardware.h"
#include "host/object.h"
#include "host/search.h"
#include "host/via.h"
#include "policy/advice/advice.h"
#include "policy/advice/remedy.h"
#include "policy/catalog/known_packages.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/copies/context.h"
#include "policy/copies/copy_facts.h"
#include "policy/copies/driver_facts.h"
#include "policy/copies/environment_majors.h"
#include "policy/copies/imports.h"
#include "policy/copies/provenance.h"
#include "policy/decide/candidate.h"
#include "policy/decide/copy.h"
#include "policy/decide/verdict.h"

static bool is_compatibility_build(Context *context, const Copy *driver)
{
    return object_section(copy_object(context, driver), ".note.cuda.fwd_compatibility").size ||
           strstr(copy_real_path(context, driver), "/compat");
}

/* False if it is no mismatch. Both halves of a driver must be of one version. */
static bool check_mismatch(Checkup *checkup, const Copy *driver)
{
    Arena *arena = checkup->arena;
    Version kernel = checkup->subject.hardware.kernel;
    Version version = copy_version(checkup->context, driver, false);
    if (!kernel.count || version.count < 2 || checkup->context->jetson ||
        version_compare(version, kernel) == 0 || is_compatibility_build(checkup->context, driver))
        return false;
    Finding *finding = finding_new(checkup, KIND_DRIVER_MISMATCH, "", driver->library);
    if (!finding)
        return true;
    finding->advice.headline =
        format(arena, "the driver's libraries are %s, but the running kernel module is %s",
               driver_version_text(arena, version), driver_version_text(arena, kernel));
    advice_add(checkup->context, &finding->advice, "driver", driver, NULL);
    finding->advice.remedy = remedy_in_words(
        arena, "reboot, or reload the kernel module, if the driver was upgraded; in a container, "
               "remove the image's own driver");
    return true;
}

static const char *flaw_text(Checkup *checkup, const Copy *driver, Loss flaw)
{
    Arena *arena = checkup->arena;
    if (flaw == LOSS_STUB)
        return format(arena, "a program that asks for %s gets a link-time stub, and sees no GPU",
                      path_base(driver->path));
    const char *kernel = driver_version_text(arena, checkup->subject.hardware.kernel);
    const char *subject =
        format(arena, "the %s %s",
               is_compatibility_build(checkup->context, driver) ? "forward-compatibility driver"
                                                                : "driver library",
               driver_version_text(arena, copy_version(checkup->context, driver, false)));
    return flaw == LOSS_NOT_FOR_GPU ? format(arena, "%s does not serve a GeForce card", subject)
           : flaw == LOSS_NOT_FOR_KERNEL
               ? format(arena, "%s does not serve the kernel's %s", subject, kernel)
               : format(arena, "%s is older than the kernel's %s", subject, kernel);
}

static void check_flaw(Checkup *checkup, const Verdict *verdict)
{
    Context *context = checkup->context;
    Arena *arena = checkup->arena;
    const Candidate *found = verdict_loaders_choice(verdict);
    Loss flaw = found ? copy_driver_flaw(context, &found->copy) : LOSS_NONE;
    if (!flaw)
        return;
    const Copy *driver = &found->copy;
    if (flaw != LOSS_STUB && !verdict_changes(verdict) && check_mismatch(checkup, driver))
        return;
    const char *directory = path_parent(arena, driver->path);
    Kind kind = flaw == LOSS_STUB              ? KIND_STUB_DRIVER
                : flaw == LOSS_OUTDATED_DRIVER ? KIND_OUTDATED_DRIVER
                                               : KIND_UNFIT_DRIVER;
    Finding *finding = finding_new(checkup, kind, directory, driver->library);
    if (!finding)
        return;
    Version kernel = checkup->subject.hardware.kernel;
    finding->advice.headline = flaw_text(checkup, driver, flaw);
    advice_add(context, &finding->advice, "loads", driver,
               format(arena, "by %s%s", via_text(driver->via),
                      verdict_changes(verdict) ? "" : "; with no real driver here, it stays"));
    if (verdict_changes(verdict))
        advice_add(context, &finding->advice, "real", &verdict->chosen->copy, NULL);
    /* An image is built where there is no driver, and run where there is one. */
    finding->fixed =
        is_enforced(checkup, driver->library) && (verdict_changes(verdict) || !kernel.count);
    finding->advice.remedy =
        driver->via == VIA_LIBRARY_PATH
            ? remedy_without(checkup, "LD_LIBRARY_PATH", directory)
            : remedy_in_words(arena,
                              format(arena, "take %s out of the loader's search", directory));
}

static void check_absence(Checkup *checkup)
{
    Arena *arena = checkup->arena;
    const char *kernel = driver_version_text(arena, checkup->subject.hardware.kernel);
    Remedy remedy = remedy_in_words(
        arena,
        "start the container with the GPU (docker run --gpus all, apptainer --nv, and "
        "'compute' in NVIDIA_DRIVER_CAPABILITIES); on a host, install the driver's libraries");
    const char *headline = format(
        arena, "the kernel has NVIDIA's module %s, but there is no libcuda.so.1 here", kernel);
    /* An image that is being built on such a host sees its module, and is given no device. */
    if (checkup->subject.hardware.has_gpu && !checkup->subject.hardware.gpus_given)
        finding_add(checkup, KIND_DRIVER_MISSING, "", NULL, headline, remedy);
    else if (!checkup->subject.hardware.gpus_given)
        note_add(checkup, KIND_DRIVER_MISSING, "", NULL, headline, remedy);
}

static void check_driver_reach(Checkup *checkup, const Copy *driver)
{
    Finding *finding = finding_new(checkup, KIND_UNREACHABLE, "driver", driver->library);
    if (!finding)
        return;
    finding->fixed = is_enforced(checkup, driver->library);
    finding->advice.headline = "the driver is installed where the loader does not look";
    advice_add(checkup->context, &finding->advice, "installed", driver, NULL);
    finding->advice.remedy =
        remedy_of(checkup->arena, (Step){STEP_PREPEND_VARIABLE, "LD_LIBRARY_PATH",
                                         path_parent(checkup->arena, driver->path)});
}

static void check_symbols(Checkup *checkup, const Need *need)
{
    Arena *arena = checkup->arena;
    const Copy *driver = &need->answer->copy;
    const Requester *requester = need->query.requester;
    if (copy_defect(checkup->context, driver) || copy_driver_flaw(checkup->context, driver))
        return;
    List imports = need_imports(arena, need);
    List missing = imports_missing(arena, &imports, copy_object(checkup->context, driver));
    FOR_EACH (const Import, import, &missing) {
        if (rehearsal_defines(&checkup->rehearsal, import->name))
            continue;
        const char *version = driver_version_text(arena, checkup->subject.hardware.driver);
        Finding *finding = finding_add(
            checkup, KIND_DRIVER_TOO_OLD, "", owner_of_file(checkup, requester->path),
            format(arena, "%s needs %s, which the driver%s%s lacks",
                   name_requester(checkup, requester->path), import->name, version ? " " : "",
                   version ? version : ""),
            remedy_in_words(arena, "upgrade the driver, or use a build for an older CUDA"));
        if (finding) {
            finding->library = driver->library->stem;
            advice_add(checkup->context, &finding->advice, "driver", driver, NULL);
        }
    }
}

static void report_branch(Checkup *checkup, const Component *component, const char *who, int major,
                          const Copy *driver)
{
    Arena *arena = checkup->arena;
    const Package *installed = component ? component->installed : NULL;
    int runs = major;
    while (runs >= FIRST_MAJOR && !driver_runs(&checkup->subject.hardware, runs))
        runs--;
    Remedy remedy =
        installed && runs >= FIRST_MAJOR
            ? remedy_build_for_major(checkup->context, checkup->subject.inventory, installed, runs)
            : remedy_in_words(arena, format(arena, "install builds for CUDA %d", runs));
    FOR_EACH (Step, step, &remedy.steps)
        if (step->kind == STEP_ADVICE)
            step->value = format(arena, "upgrade the driver, or %s", step->value);
    const char *headline = format(
        arena, "%s needs CUDA %d, and so driver %d or later; this one is %s", who, major,
        first_branch_for(major), driver_version_text(arena, checkup->subject.hardware.driver));
    if (component_known(component)->traits & PACKAGE_GPU_OPTIONAL &&
        component != checkup->subject.components.framework) {
        note_add(checkup, KIND_DRIVER_TOO_OLD, who, installed, headline, remedy);
        return;
    }
    Finding *finding = finding_add(checkup, KIND_DRIVER_TOO_OLD, "", installed, headline, remedy);
    if (!finding)
        return;
    finding->library = "cuda";
    finding->cause = CAUSE_DRIVER;
    if (driver)
        advice_add(checkup->context, &finding->advice, "driver", driver, NULL);
}

static void check_component(Checkup *checkup, const Component *component, const Copy *driver)
{
    if (component && component->uses_cuda && !component->has_wrong_major &&
        !component->lacks_build && !driver_runs(&checkup->subject.hardware, component->major))
        report_branch(checkup, component, component_text(checkup->context, component),
                      component->major, driver);
}

/* The first that is too new speaks for all. */
static void check_branch(Checkup *checkup, const Copy *driver)
{
    const Component *framework =
        checkup->target->file ? NULL : checkup->subject.components.framework;
    check_component(checkup, framework, driver);
    FOR_EACH (const Component, component, &checkup->subject.components.all) {
        const Finding *first = finding_get(checkup, KIND_DRIVER_TOO_OLD, "");
        if ((!first || finding_is_ignored(checkup, first)) && component->binaries.count)
            check_component(checkup, component, driver);
    }
    FOR_EACH (const Need, need, &checkup->rehearsal.needs) {
        int major = need->answer ? soname_certain_major(need->library, need->answer->copy.abi) : 0;
        if (checkup->target->file && !driver_runs(&checkup->subject.hardware, major))
            report_branch(checkup, NULL, path_base(need->query.requester->path), major, driver);
    }
    Majors majors = context_majors(checkup->context);
    if (!checkup->target->file && majors.count == 1 &&
        !driver_runs(&checkup->subject.hardware, majors.first))
        report_branch(checkup, NULL, "the environment", majors.first, driver);
}

void check_driver(Checkup *checkup)
{
    if (checkup->subject.hardware.driver_given) {
        check_branch(checkup, NULL);
        return;
    }
    Verdict by_soname = ask_as_program(checkup, "libcuda.so.1");
    Verdict by_link_name = ask_as_program(checkup, "libcuda.so");
    const Copy *driver = by_soname.chosen ? &by_soname.chosen->copy : NULL;
    check_flaw(checkup, &by_soname);
    check_flaw(checkup, &by_link_name);
    check_branch(checkup, driver);
    bool is_found = driver;
    FOR_EACH (const Need, need, &checkup->rehearsal.needs) {
        if (!(need->library->traits & TRAIT_DRIVER) ||
            need->query.request.parsed.kind == NAME_RENAMED)
            continue;
        check_flaw(checkup, &need->verdict);
        if (need->answer)
            check_symbols(checkup, need);
        is_found |= need->answer && equal(need->library->stem, "cuda");
    }
    if (!checkup_uses_cuda(checkup))
        return;
    if (driver && !copy_driver_flaw(checkup->context, driver))
        check_mismatch(checkup, driver);
    if (driver && !verdict_loaders_choice(&by_soname))
        check_driver_reach(checkup, driver);
    if (!is_found && checkup->subject.hardware.kernel.count)
        check_absence(checkup);
}
