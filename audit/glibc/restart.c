#include "audit/glibc/restart.h"

#include <string.h>
#include <sys/prctl.h>

#include "audit/glibc/image.h"
#include "base/arena.h"
#include "base/list.h"
#include "base/sys.h"
#include "base/text.h"
#include "host/process.h"

/* Holds the fields below, each ending in a comma, and then comm and AT_EXECFN. */
static const char MARKER[] = "CUDAAUDIT_RESTART";

enum {
    FIELD_PID,
    FIELD_GENERATION,
    FIELD_NAMESPACES,
    FIELD_OPTIONAL,
    FIELD_ASIDE,
    FIELD_HAS_DESCRIPTOR,
    FIELD_DESCRIPTOR,
    FIELD_COMM_LENGTH,
    FIELD_COUNT,
};

enum {
    COMM_SIZE = 16
};

/* The variables that a restart sets. With the marker each list has an even number, because the
 * words that they leave behind must make whole entries of the auxiliary vector. */
static const char *const FOR_ROOM[] = {"GLIBC_TUNABLES", NULL};
static const char *const FOR_ASIDE[] = {"LD_AUDIT", "LD_PRELOAD", "CUDAAUDIT_PADDING", NULL};

/* Meanwhile the user's own variable of such a name keeps its place, spelt with this in place of
 * the underscore. */
enum {
    DISGUISE = '~'
};

static bool is_one_of(const char *entry, const char *const *names)
{
    for (; *names; names++)
        if (variable_value(entry, *names))
            return true;
    return false;
}

static void reveal(char *entry, const char *const *names)
{
    char *mark = strchr(entry, DISGUISE);
    if (!mark || mark > strchr(entry, '='))
        return;
    *mark = '_';
    if (!is_one_of(entry, names))
        *mark = DISGUISE;
}

static const char *disguised(Arena *arena, const char *entry)
{
    const char *mark = strchr(entry, '_');
    return format(arena, "%.*s%c%s", (int)(mark - entry), entry, DISGUISE, mark + 1);
}

/* An IFUNC resolver that calls dlopen looks like start-up, but the program's code has run. */
static bool relocation_has_begun(const Start *start)
{
    for (const struct link_map *map = start->program; map; map = map->l_next) {
        Image image;
        image_read(&image, start, map);
        if (map != start->loader && image_is_bound(&image))
            return true;
    }
    return false;
}

const char *restart_prepare(const Start *start, OwnCommand *command)
{
    /* valgrind would let the new process run unwatched, and report that all is well. */
    const char *preload = process_variable(start->process, "LD_PRELOAD");
    if (preload && strstr(preload, "/vgpreload_"))
        return "valgrind cannot follow a restart";
    if (relocation_has_begun(start))
        return "the program has begun to run";
    *command = command_of(start);
    return command->file ? NULL : "the program's file cannot be found";
}

static const char *write_marker(const Start *start, const Handover *handover)
{
    char comm[COMM_SIZE + 1] = "";
    SYS(prctl, PR_GET_NAME, comm);
    const int fields[FIELD_COUNT] = {
        [FIELD_PID] = (int)SYS(getpid),
        [FIELD_GENERATION] = handover->generation,
        [FIELD_NAMESPACES] = handover->namespaces,
        [FIELD_OPTIONAL] = handover->optional,
        [FIELD_ASIDE] = handover->aside,
        [FIELD_HAS_DESCRIPTOR] = handover->has_descriptor,
        [FIELD_DESCRIPTOR] = handover->descriptor,
        [FIELD_COMM_LENGTH] = (int)strlen(comm),
    };
    Text marker = {.arena = start->arena};
    text_format(&marker, "%s=", MARKER);
    for (size_t i = 0; i < FIELD_COUNT; i++)
        text_format(&marker, "%d,", fields[i]);
    text_format(&marker, "%s%s", comm, start->process->invoked);
    return text_string(&marker);
}

static void *null_terminated(Arena *arena, const List *list)
{
    void *array = arena_alloc(arena, (list->count + 1) * sizeof *list->items);
    return array && list->count ? memcpy(array, list->items, list->count * sizeof *list->items)
                                : array;
}

const char *restart(const Start *start, const OwnCommand *command, const Handover *handover,
                    const RestartVariables *settings)
{
    Arena *arena = start->arena;
    const char *const *names = handover->aside ? FOR_ASIDE : FOR_ROOM;
    const char *values[] = {handover->aside ? settings->audit : settings->tunables,
                            settings->preload, ""};

    List variables = {0};
    for (char **entry = start->envp; *entry; entry++)
        if (!variable_value(*entry, MARKER))
            list_add(arena, &variables,
                     is_one_of(*entry, names) ? disguised(arena, *entry) : *entry);
    for (size_t i = 0; names[i]; i++)
        list_add(arena, &variables, format(arena, "%s=%s", names[i], values[i]));
    list_add(arena, &variables, write_marker(start, handover));

    void *argv = null_terminated(arena, &command->arguments);
    void *envp = null_terminated(arena, &variables);
    if (arena_exhausted())
        return "out of memory";
    return format(arena, "exec failed with error %ld", -SYS(execve, command->file, argv, envp));
}

/* Returns what follows the fields, or NULL if this process did not write the marker. */
static const char *read_marker(const char *entry, int *fields)
{
    const char *cursor = variable_value(entry, MARKER);
    if (!cursor)
        return NULL;
    for (size_t i = 0; i < FIELD_COUNT; i++)
        if ((fields[i] = read_number(&cursor)) < 0 || *cursor++ != ',')
            return NULL;
    size_t comm_length = (size_t)fields[FIELD_COMM_LENGTH];
    bool whole = comm_length < COMM_SIZE && strlen(cursor) >= comm_length;
    return whole && fields[FIELD_PID] == SYS(getpid) ? cursor : NULL;
}

static void restore_names(const Start *start, const char *names, size_t comm_length)
{
    char comm[COMM_SIZE] = "";
    memcpy(comm, names, comm_length);
    SYS(prctl, PR_SET_NAME, comm);

    const char *invoked = names + comm_length;
    static Arena lasting;
    Elf64_auxv_t *entry = start_aux_entry(start, AT_EXECFN);
    if (entry->a_type == AT_EXECFN && !equal((const char *)entry->a_un.a_val, invoked))
        entry->a_un.a_val = (uintptr_t)string_copy(&lasting, invoked);
}

/* /proc/PID/environ shows the text that the kernel put on the stack, whatever envp says. */
static void erase(const Start *start, char *entry, char *marker)
{
    size_t size = strlen(entry);
    if ((uintptr_t)entry < (uintptr_t)start->envp) {
        /* Older loaders point envp at a copy of the tunables. The original precedes the marker. */
        entry = marker - size - 1;
        if ((uintptr_t)entry < (uintptr_t)start->envp || !is_one_of(entry, FOR_ROOM))
            return;
    }
    memset(entry, 0, size);
}

static void restore_environment(const Start *start, const char *const *names, char *marker)
{
    char **kept = start->envp;
    char **entry = start->envp;
    for (; *entry; entry++) {
        if (*entry == marker || is_one_of(*entry, names)) {
            erase(start, *entry, marker);
        } else {
            reveal(*entry, names);
            *kept++ = *entry;
        }
    }
    /* Go's runtime, for one, finds the auxiliary vector by walking past the end of envp. */
    *kept++ = NULL;
    while (kept <= entry)
        *kept++ = (char *)AT_IGNORE;
}

Handover restart_conceal(const Start *start)
{
    /* The marker may be anywhere: qemu-user reorders the environment. */
    for (char **entry = start->envp; *entry; entry++) {
        int fields[FIELD_COUNT];
        const char *names = read_marker(*entry, fields);
        if (!names || start_aux(start, AT_SECURE))
            continue;
        Handover handover = {
            .generation = fields[FIELD_GENERATION],
            .namespaces = fields[FIELD_NAMESPACES],
            .optional = fields[FIELD_OPTIONAL],
            .aside = fields[FIELD_ASIDE],
        };
        if (fields[FIELD_HAS_DESCRIPTOR])
            SYS(close, fields[FIELD_DESCRIPTOR]);
        restore_names(start, names, (size_t)fields[FIELD_COMM_LENGTH]);
        restore_environment(start, handover.aside ? FOR_ASIDE : FOR_ROOM, *entry);
        return handover;
    }
    return (Handover){0};
}
