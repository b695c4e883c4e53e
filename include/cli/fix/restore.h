/* Puts an environment back as a backup has it. Cut short, it can be done again. */
#pragma once

#include "cli/fix/backup.h"
#include "cli/fix/territory.h"

/* `later` is for a backup that an earlier run left. The user may have been at work since, so
 * packages that the plan had no part in stay, and other new files are set aside and not deleted.
 * Discards the backup if all went well; false after a complaint. */
bool restore(const Territory *territory, const Backup *backup, bool later);
