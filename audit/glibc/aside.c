#include "audit/glibc/aside.h"

#include <fcntl.h>
#include <string.h>

#include "audit/glibc/own_command.h"
#include "base/list.h"
#include "base/path.h"
#include "base/sys.h"
#include "base/text.h"
#include "host/files.h"
#include "host/object.h"
#include "host/process.h"

static const char SONAME[] = "cudaaudit.so";

static bool is_module_file(const char *entry)
{
    Object file;
    if (!strchr(entry, '/') || object_open(&file, entry))
        return false;
    bool ours = equal(object_entry_string(&file, DT_SONAME), SONAME);
    object_close(&file);
    return ours;
}

/* A name that the loader searches for, or a path with $LIB or the like in it. */
static bool is_module_name(const char *entry)
{
    const char *base = path_base(entry);
    return (base == entry || strchr(entry, '$')) &&
           (equal(base, SONAME) || equal(after_prefix(base, "lib"), SONAME));
}

/* Takes every mention of the module out of LD_AUDIT, and returns the one surest to load. */
static const char *take_module(const Start *start, Text *others)
{
    const char *module = NULL;
    List entries = start_variable_list(start, "LD_AUDIT");
    FOR_EACH (const char, entry, &entries) {
        if (is_module_file(entry))
            module = entry;
        else if (is_module_name(entry))
            module = module ? module : entry;
        else
            text_format(others, "%s%s", others->length ? ":" : "", entry);
    }
    return module;
}

/* LD_PRELOAD, unlike LD_AUDIT, is also split at spaces. The name has the pid rather than "self",
 * which a debugger would take for its own descriptor. */
static const char *name_without_spaces(const Start *start, const char *module, Handover *next)
{
    if (!strchr(module, ' '))
        return module;
    int fd = (int)SYS(openat, AT_FDCWD, module, O_RDONLY);
    if (fd < 0)
        return NULL;
    const char *name = format(start->arena, "/proc/%ld/fd/%d", SYS(getpid), fd);
    if (!same_path(name, module)) {
        SYS(close, fd);
        return NULL;
    }
    next->has_descriptor = true;
    next->descriptor = fd;
    return name;
}

/* What must precede the module. AddressSanitizer ends a program in which it is not the first
 * library, and anything preloaded comes before what the program is linked to. */
static const char *earlier_preloads(const Start *start)
{
    const char *users = process_variable(start->process, "LD_PRELOAD");
    if (users)
        return users;
    Object program;
    object_of_loaded(&program, start->program->l_addr, start->program->l_ld);
    size_t cursor = 0;
    const char *first = object_next_needed(&program, &cursor);
    return first && (strstr(first, "libasan.so") || strstr(first, "libclang_rt.asan")) ? first : "";
}

const char *aside_prepare(const Start *start, Handover *next, RestartVariables *settings)
{
    Text others = {.arena = start->arena};
    const char *module = take_module(start, &others);
    if (!module)
        return "the module is not named in LD_AUDIT";
    next->aside = true;
    settings->audit = text_string(&others);

    if (command_only_lists(start)) {
        const char *users = process_variable(start->process, "LD_PRELOAD");
        settings->preload = users ? users : "";
        return NULL;
    }
    module = name_without_spaces(start, module, next);
    if (!module)
        return "the module's path has a space in it, and /proc is missing";
    settings->preload = format(start->arena, "%s:%s", earlier_preloads(start), module);
    return NULL;
}
