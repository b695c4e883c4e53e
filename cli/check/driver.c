#include "cli/check/driver.h"

#include "base/list.h"
#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/rehearsal/rehearsal.h"
#include "host/machine.h"
#include "host/via.h"
#include "policy/advice/advice.h"
#include "policy/advice/remedy.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/copies/context.h"
#include "policy/copies/driver_facts.h"
#include "policy/copies/environment_majors.h"
#include "policy/copies/provenance.h"
#include "policy/decide/candidate.h"
#include "policy/decide/copy.h"
#include "policy/decide/verdict.h"

/* The first driver branch that runs programs of a CUDA major, from 11 on. */
static const int first_branch[KNOWN_MAJORS] = {450, 525, 580};

static void check_flaw(Checkup *checkup, const Verdict *verdict)
{
    Context *context = checkup->context;
    const Candidate *found = verdict_loaders_choice(verdict);
    const Copy *loaders_choice = found ? &found->copy : NULL;
    Loss flaw = loaders_choice ? copy_driver_flaw(context, loaders_choice) : LOSS_NONE;
    const char *directory = flaw ? path_parent(checkup->arena, loaders_choice->path) : NULL;
    Finding *finding =
        flaw ? finding_new(checkup, flaw == LOSS_STUB ? "stub_driver" : "outdated_driver",
                           directory, loaders_choice->library)
             : NULL;
    if (!finding)
        return;
    Version kernel = machine_kernel_driver(checkup->arena);
    finding->advice.headline =
        flaw == LOSS_STUB
            ? format(checkup->arena,
                     "a program that asks for %s gets a link-time stub, and sees no GPU",
                     path_base(loaders_choice->path))
            : format(checkup->arena,
                     "the forward-compatibility driver is older than the kernel's %s",
                     version_text(checkup->arena, kernel));
    advice_add(context, &finding->advice, "loads", loaders_choice,
               format(checkup->arena, "by %s%s", via_text(loaders_choice->via),
                      verdict_changes(verdict) ? "" : "; with no real driver here, it stays"));
    if (verdict_changes(verdict))
        advice_add(context, &finding->advice, "real", &verdict->chosen->copy, NULL);
    /* An image is built where there is no driver, and run where there is one. */
    finding->fixed = is_enforced(checkup, loaders_choice->library) &&
                     (verdict_changes(verdict) || !kernel.count);
    finding->advice.remedy =
        loaders_choice->via == VIA_LIBRARY_PATH
            ? remedy_without(checkup, "LD_LIBRARY_PATH", directory)
            : remedy_in_words(
                  checkup->arena,
                  format(checkup->arena, "take %s out of the loader's search", directory));
}

static void check_branch(Checkup *checkup, const Copy *driver)
{
    Context *context = checkup->context;
    Version version = copy_version(context, driver, false);
    version = version.count ? version : machine_kernel_driver(checkup->arena);
    Majors majors = context_majors(context);
    int major = majors.count == 1 ? majors.first : 0;
    const char *who = "the environment";
    FOR_EACH (const Need, need, &checkup->rehearsal.needs) {
        int needed = need->answer ? soname_certain_major(need->library, need->answer->copy.abi) : 0;
        who = needed > major ? path_base(need->query.requester->path) : who;
        major = needed > major ? needed : major;
    }
    int index = major - FIRST_MAJOR < KNOWN_MAJORS ? major - FIRST_MAJOR : KNOWN_MAJORS - 1;
    if (!version.count || index < 0 || version.parts[0] >= first_branch[index])
        return;
    Finding *finding = finding_new(checkup, "driver_too_old", "", driver->library);
    if (!finding)
        return;
    finding->advice.headline =
        format(checkup->arena, "%s needs CUDA %d, and so driver %d or later; this one is %s", who,
               major, first_branch[index], version_text(checkup->arena, version));
    advice_add(context, &finding->advice, "driver", driver, NULL);
    finding->advice.remedy = remedy_in_words(
        checkup->arena,
        format(checkup->arena, "upgrade the driver, or install builds for CUDA %d", major - 1));
}

void check_driver(Checkup *checkup)
{
    Verdict by_soname = ask_as_program(checkup, "libcuda.so.1");
    Verdict by_link_name = ask_as_program(checkup, "libcuda.so");
    check_flaw(checkup, &by_soname);
    check_flaw(checkup, &by_link_name);
    FOR_EACH (const Need, need, &checkup->rehearsal.needs)
        if (need->library->traits & TRAIT_DRIVER && need->query.request.parsed.kind != NAME_RENAMED)
            check_flaw(checkup, &need->verdict);
    if (by_soname.chosen && by_soname.chosen->loss == LOSS_NONE)
        check_branch(checkup, &by_soname.chosen->copy);
}
