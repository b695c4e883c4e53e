/* Follows the process's start-up, and picks the cure. On the common path nothing here makes a
 * system call. */
#include "audit/glibc/cures.h"

#include "audit/glibc/aside.h"
#include "audit/glibc/cure_notices.h"
#include "audit/glibc/dtv.h"
#include "audit/glibc/image.h"
#include "audit/glibc/own_command.h"
#include "audit/glibc/relax.h"
#include "audit/glibc/restart.h"
#include "audit/glibc/start.h"
#include "audit/glibc/tls_demand.h"
#include "audit/glibc/tls_early.h"
#include "audit/glibc/tls_room.h"
#include "audit/support/messages.h"
#include "base/sys.h"
#include "base/text.h"
#include "host/object.h"

enum {
    /* glibc lists 63 TLS libraries in a first table. It fills them in from the last, and asserts
     * that a second table is begun at its first slot. An old loader also overlooks that slot. */
    TOO_MANY_LIBRARIES = 64,
    MOST_GENERATIONS = 8,
    /* Loaders that offer less send every lazy call through a slow path, which on aarch64 corrupts
     * registers, and they crash in dlmopen. */
    SOUND_VERSION = 2,
};

/* Instances of the module share no memory but the stack. The first leaves this in the unused value
 * of the auxiliary vector's last entry, until all auditors are loaded. */
#define CLAIMED UINT64_C(0x7469647561616475)

static Start start;
static Handover granted;
static Demand demand;
static const void *first_dtv;
static bool wanted;
static bool old_loader;
static bool starting;
static bool stuck; /* a restart has failed, so another would */
static bool warned;

void cures_construct(char **argv, char **envp)
{
    start = (Start){.argv = argv, .envp = envp};
    granted = restart_conceal(&start);
}

bool cures_are_off(const Process *process)
{
    const char *word = process_variable(process, "CUDAAUDIT_CURES");
    bool off = word && equal_ignoring_case(word, "off");
    if (word && !off && !equal_ignoring_case(word, "on"))
        log_line(LOG_WARN, "CUDAAUDIT_CURES=%s is ignored; expected on or off", word);
    return off;
}

bool cures_admit(Arena *arena, const Process *process, unsigned offered_version)
{
    Elf64_auxv_t *last = start_aux_entry(&start, AT_NULL);
    if (last->a_un.a_val == CLAIMED || process->secure)
        return false;
    last->a_un.a_val = CLAIMED;
    start.arena = arena;
    start.process = process;
    old_loader = offered_version < SOUND_VERSION;
    starting = true;
    wanted = !cures_are_off(process);
    first_dtv = wanted ? dtv_address() : NULL;
    return true;
}

static void give_up(const char *harm, const char *obstacle, bool grave)
{
    if (!stuck || (grave && !warned))
        notice_no_cure(&start, harm, obstacle, grave);
    stuck = true;
    warned |= grave;
}

/* Returns only if it cannot. There is no warning where the user could not act on one: for an old
 * loader, which every process would repeat, and for a program that has no CUDA to choose. */
static void step_aside(const char *cause, bool warn)
{
    if (warned)
        return;
    Handover next = {.generation = granted.generation + 1};
    RestartVariables settings = {0};
    OwnCommand command;
    const char *obstacle = granted.aside ? "the module is also named outside LD_AUDIT"
                                         : restart_prepare(&start, &command);
    if (!obstacle)
        obstacle = aside_prepare(&start, &next, &settings);
    if (!obstacle) {
        /* ldd would print a warning as part of its list. */
        notice_aside(&start, cause, warn && !command_only_lists(&start));
        obstacle = restart(&start, &command, &next, &settings);
    }
    if (next.has_descriptor)
        SYS(close, next.descriptor);
    give_up(cause, obstacle, warn);
}

/* Returns only if it cannot. */
static void make_room(void)
{
    static const char harm[] = "its libraries need more static thread-local storage than glibc "
                               "leaves under an auditor";
    bool fatal = room_is_fatally_short(&demand, &granted);
    if (stuck && (warned || !fatal))
        return;
    /* An old loader may not know the tunables, and there is no asking it. */
    if (old_loader || granted.aside || granted.generation >= MOST_GENERATIONS) {
        step_aside(harm, !old_loader);
        return;
    }
    OwnCommand command;
    const char *obstacle = restart_prepare(&start, &command);
    if (!obstacle) {
        Handover next = {.generation = granted.generation + 1};
        RestartVariables settings = {.tunables = room_grant(&start, &demand, &next)};
        notice_restart(&start, &demand, &next);
        obstacle = restart(&start, &command, &next, &settings);
    }
    give_up(harm, obstacle, fatal);
}

static void examine(const struct link_map *map)
{
    Image image;
    image_read(&image, &start, map);
    bool must_relax = demand_add(&demand, &start, &image);

    if (demand.misaligned)
        step_aside(format(start.arena,
                          "%s aligns its thread-local storage to more than %zu bytes, which glibc "
                          "cannot do under an auditor",
                          demand.misaligned, demand.most_alignment),
                   true);
    else if (demand.library_count + old_loader >= TOO_MANY_LIBRARIES)
        step_aside("it starts with more libraries that have thread-local storage than glibc can "
                   "list under an auditor",
                   true);
    else if (room_is_short(&demand, &granted))
        make_room();
    else if (must_relax && !relax(&start, &image))
        step_aside(format(start.arena,
                          "the malloc in %s would call itself for its own thread-local storage "
                          "under an auditor",
                          map->l_name),
                   true);
}

/* glibc counts on some library's TLS to advance a counter for the program's too. There is none when
 * libc.so.6 is itself the program, as it is for scripts that want its version. */
static bool storage_is_the_programs_alone(void)
{
    Object program;
    object_of_loaded(&program, start.program->l_addr, start.program->l_ld);
    size_t cursor = 0;
    for (const char *name; (name = object_next_needed(&program, &cursor));)
        if (!after_prefix(name, "ld-linux"))
            return false;
    return demand.blocks.count > 0;
}

void cures_requested(const char *name)
{
    if (starting)
        note_start_up_request(&start, name);
}

/* The loader reports the program first and itself second, once all auditors are loaded. */
void cures_opened(const struct link_map *map, Lmid_t namespace)
{
    if (!starting || namespace != LM_ID_BASE)
        return;
    if (!start.program) {
        start.program = map;
        start_aux_entry(&start, AT_NULL)->a_un.a_val = 0;
        starting = wanted;
    } else if (!start.loader) {
        start.loader = map;
        if (old_loader && !process_variable(start.process, "LD_BIND_NOW"))
            step_aside("this glibc has the audit interface of versions before 2.35", false);
        examine(start.program);
        if (storage_is_the_programs_alone())
            step_aside("it has thread-local storage and no library, which glibc cannot start "
                       "under an auditor",
                       false);
    } else {
        examine(map);
        /* With no room to be had, what was counted might not fit. */
        if (!stuck)
            make_storage_early(&start, &demand, room_spare(&demand, &granted));
    }
}

/* Auditors that load after this one cause activity too, before the program is reported. */
void cures_activity(unsigned flag)
{
    if (!starting || !start.program || flag != LA_ACT_CONSISTENT)
        return;
    starting = false;
    if (dtv_address() != first_dtv)
        dtv_enlarge(&start);
}
