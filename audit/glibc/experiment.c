#include "audit/glibc/experiment.h"

#include <string.h>
#include <unistd.h>

#include "base/sys.h"
#include "base/text.h"
#include "host/calibration.h"

static const char *answer;

static void finish(const char *text)
{
    SYS(write, STDOUT_FILENO, text, strlen(text));
    SYS(exit_group, text != answer);
}

/* Called only if the loader really takes its hooks from the list that was found. */
static unsigned confirm(struct link_map *map, Lmid_t space, uintptr_t *cookie)
{
    (void)space;
    finish(*cookie == (uintptr_t)map ? answer : "its cookies start with another value");
    return 0;
}

/* Through a pipe, which fails where a wild pointer would crash. */
static bool points_at(const int *ends, const void *pointer, const Auditor *hooks)
{
    Auditor copy;
    return SYS(write, ends[1], pointer, sizeof copy) == sizeof copy &&
           SYS(read, ends[0], &copy, sizeof copy) == sizeof copy &&
           memcmp(&copy, hooks, sizeof copy) == 0;
}

static AuditorList *find_list(const LoaderState *loader, const Auditor *hooks)
{
    int ends[2];
    if (SYS(pipe2, ends, 0) != 0)
        return NULL;
    for (size_t at = 0; at + sizeof(AuditorList) <= loader->state_size; at += sizeof(void *)) {
        AuditorList *list = (AuditorList *)(loader->state + at);
        if (list->count == 1 && points_at(ends, list->first, hooks))
            return list;
    }
    return NULL;
}

bool experiment_is_asked_for(const Process *process)
{
    return process->loader_is_run && !process->secure &&
           process_variable(process, CALIBRATION_MARK);
}

void experiment_begin(Arena *arena, const Auditor *hooks, unsigned offered_version,
                      const struct link_map *program, const uintptr_t *cookie)
{
    LoaderState loader = loader_state(program);
    AuditorList *list = find_list(&loader, hooks);
    uintptr_t cookie_offset = (uintptr_t)cookie - (uintptr_t)program;
    const char *identity = list ? loader_identity(arena, (void *)loader.map->l_addr, 0) : NULL;
    if (!identity || cookie_offset > LARGEST_COOKIE_OFFSET || *cookie != (uintptr_t)program) {
        finish(list ? "its cookies are kept elsewhere" : "its list of auditors was not found");
        return;
    }
    Calibration found = {identity, (int)((char *)list - loader.state), (int)cookie_offset,
                         (int)offered_version};
    answer = format(arena, CALIBRATION_MARK "=%s\n", calibration_text(arena, &found));

    static Auditor stand_in;
    stand_in.open = confirm;
    list->first = &stand_in;
}
