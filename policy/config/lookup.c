#include "policy/config/lookup.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "base/list.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/sys.h"
#include "base/text.h"
#include "host/files.h"
#include "host/process.h"
#include "policy/config/document.h"
#include "policy/config/parse.h"

typedef struct {
    Arena *memory;
    Arena *scratch;
    const Process *process;
    List warnings;
} Lookup;

/* Returns 0 or -errno. A file that is too large is read, and fails as a policy. */
static int read_policy(Lookup *lookup, const char *file, Policy *policy, Likeness *likeness)
{
    Text content = {.arena = lookup->scratch};
    int error = equal(file, "/dev/null") ? 0 : file_read(file, POLICY_LARGEST + 1, &content);
    if (error && error != -EFBIG)
        return error;
    file = string_copy(lookup->memory, file);
    *policy = policy_parse(lookup->memory, lookup->process, file, &content, likeness);
    return 0;
}

/* A file that someone has set aside for us. Returns false if it may be absent, and is. */
static bool read_appointed(Lookup *lookup, const char *file, bool must_exist, Policy *policy)
{
    Likeness likeness;
    int error = read_policy(lookup, file, policy, &likeness);
    if (!error)
        return true;
    if (!must_exist && (error == -ENOENT || !file_exists(file)))
        return false;
    *policy = (Policy){.file = string_copy(lookup->memory, file)};
    policy->error =
        format(lookup->memory, "%s: cannot read the policy: %s", file, sys_error_text(error));
    return true;
}

static void warn(Lookup *lookup, const char *file, const char *what)
{
    Arena *memory = lookup->memory;
    list_add(memory, &lookup->warnings,
             format(memory, "%s: %s; to use it as it is, set CUDAAUDIT_POLICY=%s", file, what,
                    shell_word(memory, file)));
}

/* A group with its owner's number is taken to be the owner's private one. */
static const char *reason_to_distrust(const char *file)
{
    FileStatus status;
    if (file_status(file, &status) != 0)
        return "passed over, because it has gone";
    if (status.owner != 0 && status.owner != (uint32_t)SYS(geteuid, 0))
        return "passed over, because another user owns it";
    if (status.mode & S_IWOTH || (status.mode & S_IWGRP && status.group != status.owner))
        return "passed over, because others can write to it";
    return NULL;
}

static bool drop_preferred_directories(Rules *rules)
{
    List *places = &rules->prefer;
    size_t count = places->count;
    places->count = 0;
    for (size_t i = 0; i < count; i++)
        if (((const Place *)places->items[i])->kind != PLACE_DIRECTORY)
            places->items[places->count++] = places->items[i];
    return places->count != count;
}

/* Other tools use this name too, and standing in a stranger's checkout must not run their code. */
static bool read_nearby(Lookup *lookup, const char *file, Policy *policy)
{
    Likeness likeness;
    if (read_policy(lookup, file, policy, &likeness) != 0)
        return false;
    if (!likeness.has_format_key && (policy->error || likeness.is_empty)) {
        if (likeness.has_rule_key && policy->error)
            list_add(lookup->memory, &lookup->warnings,
                     format(lookup->memory,
                            "%s; passed over, as it has no 'cudaaudit: 1' line to mark it as ours",
                            policy->error));
        return false;
    }
    const char *distrust = reason_to_distrust(file);
    if (distrust) {
        warn(lookup, file, distrust);
        return false;
    }
    bool dropped = drop_preferred_directories(&policy->general);
    FOR_EACH (Section, section, &policy->sections)
        dropped |= drop_preferred_directories(&section->rules);
    if (dropped)
        warn(lookup, file,
             "directories under 'prefer' are left out, because the file was found and not named");
    return true;
}

static Policy find_file(Lookup *lookup, const Environment *environment, const char *named)
{
    Arena *scratch = lookup->scratch;
    Policy policy = {0};
    if (named) {
        read_appointed(lookup, process_path(lookup->process, scratch, named), true, &policy);
        bool is_inherited = named == process_variable(lookup->process, "CUDAAUDIT_POLICY");
        if (policy.error && is_inherited && *named != '/' && !file_exists(policy.file))
            policy.error = format(
                lookup->memory,
                "%s; '%s' is a relative name, which each process looks for from where it starts",
                policy.error, named);
        return policy;
    }
    for (const char *directory = lookup->process->start_directory; directory;
         directory = directory[0] && directory[1] ? path_parent(scratch, directory) : NULL)
        if (read_nearby(lookup, path_join(scratch, directory, "policy.yaml"), &policy))
            return policy;

    const char *prefixes[] = {environment->prefix, environment->active_prefix, "/"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (prefixes[i] &&
            read_appointed(lookup, path_join(scratch, prefixes[i], "etc/cudaaudit/policy.yaml"),
                           false, &policy))
            return policy;
    return (Policy){0};
}

Policy policy_find(Machine *machine, const Environment *environment, const char *named)
{
    Lookup lookup = {
        .memory = machine->memory, .scratch = &machine->scratch, .process = machine->process};
    const char *word = process_variable(machine->process, "CUDAAUDIT_MODE");
    int mode = word ? mode_from_word(word) : -1;
    if (word && mode < 0)
        list_add(lookup.memory, &lookup.warnings,
                 format(lookup.memory,
                        "CUDAAUDIT_MODE=%s is ignored; expected enforce, observe or off", word));

    Policy policy = {0};
    if (mode != MODE_OFF)
        policy = find_file(&lookup, environment,
                           named ? named : process_variable(machine->process, "CUDAAUDIT_POLICY"));
    policy.warnings = lookup.warnings;
    policy.mode_is_overridden = mode >= 0;
    policy.overriding_mode = mode >= 0 ? (Mode)mode : MODE_ENFORCE;
    return policy;
}
