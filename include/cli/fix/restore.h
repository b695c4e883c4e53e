/* Puts an environment back as a backup has it. Cut short, it can be done again. */
#pragma once

#include "cli/fix/aftermath.h"

typedef enum {
    RESTORED_ALL,      /* and compared */
    RESTORED_PACKAGES, /* what else has changed meanwhile stays, or is set aside */
    RESTORED_NOT_ALL,  /* after a complaint */
} Restored;

/* What may be the user's is set aside and not deleted. Discards the backup, unless trying again
 * could help. */
Restored restore(const Aftermath *aftermath);
