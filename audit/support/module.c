#include "audit/support/module.h"

#include <unistd.h>

#include "base/map.h"

Module module;

static Context *context;
static Map kept_strings;

void module_init(char **argv, char **envp)
{
    /* Enough for a usual environment and a few hundred libraries. Untouched pages cost nothing. */
    static char first_block[48 * 1024];
    arena_seed(&module.memory, first_block, sizeof first_block);
    process_capture(&module.process, &module.memory, argv, envp);
    descriptor_status(STDERR_FILENO, &module.error_stream);
}

Context *module_context(void)
{
    static Context storage;
    if (!context) {
        context = &storage;
        context_init(context, &module.memory, &module.process, NULL);
    }
    return context;
}

void module_release_scratch(void)
{
    if (context)
        context_release_scratch(context);
}

void module_next_epoch(void)
{
    if (context)
        context->machine.listings.epoch++;
}

const char *module_keep(const char *string)
{
    map_add_new(&module.memory, &kept_strings, string);
    const char *kept = map_get(&kept_strings, string);
    return kept ? kept : "";
}
