#include "audit/support/module.h"

#include <unistd.h>

#include "base/map.h"

Module module;

static Resolver *resolver;
static Map kept_strings;

void module_init(char **argv, char **envp)
{
    /* Enough for a usual environment and a few hundred libraries. Untouched pages cost nothing. */
    static char first_block[48 * 1024];
    arena_seed(&module.memory, first_block, sizeof first_block);
    process_capture(&module.process, &module.memory, argv, envp);
    descriptor_status(STDERR_FILENO, &module.error_stream);
}

Resolver *module_resolver(void)
{
    static Resolver storage;
    if (!resolver) {
        resolver = &storage;
        resolver_init(resolver, &module.memory, &module.process, NULL);
    }
    return resolver;
}

void module_rest(void)
{
    if (resolver)
        resolver_rest(resolver);
}

void module_next_epoch(void)
{
    if (resolver)
        resolver->machine.listings.epoch++;
}

const char *module_keep(const char *string)
{
    map_add_new(&module.memory, &kept_strings, string);
    const char *kept = map_get(&kept_strings, string);
    return kept ? kept : "";
}
