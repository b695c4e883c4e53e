/* Puts an environment back as a backup has it. Cut short, it can be done again. */
#pragma once

#include "cli/fix/backup.h"
#include "cli/fix/preview.h"
#include "cli/fix/territory.h"

/* What is known of the installer's run. */
typedef struct {
    const Preview *preview;
    bool finished; /* so each file that it left belongs to a package */
} Attempt;

/* The user may have been at work meanwhile, so packages that the plan had no part in stay, and what
 * may be the user's is set aside and not deleted. `attempt` is NULL for a backup that an earlier
 * run left. Discards the backup if all went well; false after a complaint. */
bool restore(const Territory *territory, const Backup *backup, const Attempt *attempt);
