#include "audit/support/module.h"

#include <unistd.h>

#include "base/faults.h"

Module module;

/* Enough for a usual environment and a few hundred libraries. Only the pages that are touched cost
 * anything. Linkers put a common symbol last, so that the small variables share theirs. */
__attribute__((common)) struct {
    char module[48 * 1024];
    char context[64 * 1024];
} first_blocks;

static Context *context;
static Arena context_memory;
static bool working;

void module_init(char **envp)
{
    arena_seed(&module.memory, first_blocks.module, sizeof first_blocks.module);
    process_capture(&module.process, &module.memory, module.arguments, envp);
    descriptor_status(STDERR_FILENO, &module.error_stream);
}

bool module_enter(void)
{
    bool was_left = !working;
    module.last_cause = NULL;
    module.postscript = NULL;
    if (!was_left) {
        /* What the old arenas hold stays valid, and is let go. */
        module.memory = module.yaml_heap = context_memory = (Arena){0};
        module.yaml_pieces = 0;
        module.kept_strings = module.causes = (Map){0};
        context = NULL;
    }
    __atomic_store_n(&working, true, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    faults_clear();
    return was_left;
}

void module_leave(void)
{
    if (context)
        context_release_scratch(context);
    if (context && fault_noted()) {
        arena_release(context->scratch);
        arena_reset(&context_memory);
        context = NULL;
    }
    __atomic_store_n(&working, false, __ATOMIC_RELEASE);
}

Context *module_context(void)
{
    static Context storage;
    if (context)
        return context;
    arena_seed(&context_memory, first_blocks.context, sizeof first_blocks.context);
    context = &storage;
    context_init(context, &context_memory, &module.process, NULL);
    return context;
}

void module_next_epoch(void)
{
    if (context)
        context->machine.listings.epoch++;
}

const char *module_keep(const char *string)
{
    map_add_new(&module.memory, &module.kept_strings, string);
    return map_get(&module.kept_strings, string);
}
