#include "policy/copies/context.h"

#include "policy/config/lookup.h"

void context_init(Context *context, Arena *memory, const Process *process, const char *policy_file)
{
    *context = (Context){.jetson = machine_is_jetson(), .scratch = &context->machine.scratch};
    context->files.machine = &context->machine;
    machine_init(&context->machine, memory, process);
    context->environment = environment_find(&context->machine);
    context->policy = policy_find(&context->machine, &context->environment, policy_file);
    if (policy_needs_environment_major(&context->policy)) {
        Majors majors = context_majors(context);
        policy_set_environment_major(&context->policy, memory, majors.first, majors.count);
    }
}

void context_init_from(Context *context, Arena *memory, Context *lasting)
{
    *context = (Context){
        .environment = lasting->environment,
        .policy = lasting->policy,
        .jetson = lasting->jetson,
        .files.machine = &context->machine,
        .scratch = &context->machine.scratch,
    };
    machine_init(&context->machine, memory, lasting->machine.process);
    context->machine.listings.keeper = &lasting->machine.listings;
}

void context_release_scratch(Context *context)
{
    file_cache_close(&context->files);
    machine_release_scratch(&context->machine);
}

Majors context_majors(Context *context)
{
    return environment_majors(&context->machine, &context->environment);
}
