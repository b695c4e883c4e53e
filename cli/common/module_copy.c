#include "cli/common/module_copy.h"

#include <unistd.h>

#include "base/path.h"
#include "base/sys.h"
#include "base/text.h"
#include "cli/common/audit_variable.h"
#include "cli/common/default_python.h"
#include "cli/common/output.h"
#include "cli/common/saving.h"
#include "cli/common/tree.h"
#include "host/files.h"
#include "host/links.h"

enum {
    MOST_MODULE_BYTES = 64 << 20
};

/* Not lib/cudaaudit.so, which belongs to the package if that is installed here too. */
static const char *copy_in(Arena *arena, const char *prefix)
{
    return path_join(arena, path_real(arena, prefix), "lib/cudaaudit/cudaaudit.so");
}

/* One that lasts is used where it is, so that an upgrade reaches every environment. */
static bool lasts(Arena *arena, const char *prefix, const char *module)
{
    const char *home = path_parent(arena, path_parent(arena, module));
    return !is_prefix(arena, home) || same_path(home, prefix) || is_installed_tool(arena, home);
}

const char *module_copy_plan(Arena *arena, const char *prefix, const char *module, List *changes)
{
    if (lasts(arena, prefix, module)) {
        module_copy_plan_removal(arena, prefix, changes);
        return module;
    }
    const char *copy = copy_in(arena, prefix);
    Text bytes = {.arena = arena};
    int error = file_read(module, MOST_MODULE_BYTES, &bytes);
    if (error)
        complain("cannot read %s: %s", module, sys_error_text(error));
    if (error || !fits_audit_variable(copy))
        return NULL;
    const char *content = text_string(&bytes);
    plan_change(arena, changes,
                (Change){.path = copy,
                         .content = content,
                         .size = bytes.length,
                         .earlier = same_bytes(copy, module) ? content : NULL});
    return copy;
}

void module_copy_plan_removal(Arena *arena, const char *prefix, List *changes)
{
    const char *copy = copy_in(arena, prefix);
    plan_change(arena, changes, (Change){.path = copy, .earlier = file_exists(copy) ? "" : NULL});
}

const char *module_copy_staleness(Arena *arena, const char *prefix, const char *hooked)
{
    if (!lasts(arena, prefix, hooked))
        return "is in another environment, and goes when that does";
    const char *ours = same_path(hooked, copy_in(arena, prefix)) ? find_module(arena) : NULL;
    return ours && file_allows(ours, R_OK) && !same_bytes(hooked, ours)
               ? "is a copy from another build of cudaaudit"
               : NULL;
}
