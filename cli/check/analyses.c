#include "cli/check/analyses.h"

#include "cli/check/driver.h"
#include "cli/check/needs.h"
#include "cli/check/own_copies.h"
#include "cli/check/setup.h"
#include "cli/rehearsal/rehearsal.h"
#include "cli/rehearsal/scan.h"

void checkup_run(Checkup *checkup, Target *target)
{
    *checkup = (Checkup){.target = target, .context = &target->context, .arena = target->arena};
    check_setup(checkup);
    /* Under a broken policy every request is refused, which says nothing more. */
    if (target->context.policy.error)
        return;
    checkup->scan = scan_target(target);
    checkup->rehearsal = rehearse(target, &checkup->scan);
    check_needs(checkup);
    check_own_copies(checkup);
    check_driver(checkup);
}
