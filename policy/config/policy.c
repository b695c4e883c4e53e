#include "policy/config/policy.h"

#include "base/text.h"

static void overlay(Rules *rules, const Rules *over)
{
    const Position *written = over->written;
    if (written[KEY_PREFER].line)
        rules->prefer = over->prefer;
    if (written[KEY_REQUIRE].line)
        rules->require = over->require;
    if (written[KEY_FORBID].line)
        rules->forbid = over->forbid;
    if (written[KEY_DUPLICATES].line) {
        rules->refuse_duplicates = over->refuse_duplicates;
        rules->allow_duplicates = over->allow_duplicates;
    }
    if (written[KEY_MODE].line)
        rules->mode = over->mode;
    if (written[KEY_PIN].line)
        rules->pin = over->pin;
    for (int key = 0; key < KEY_COUNT; key++)
        if (written[key].line)
            rules->written[key] = written[key];
}

static const Section *find_section(const Policy *policy, const Library *library, bool by_family)
{
    FOR_EACH (const Section, section, &policy->sections)
        if (by_family ? equal(section->family, library->family) : section->library == library)
            return section;
    return NULL;
}

Rules policy_rules(const Policy *policy, const Library *library)
{
    Rules rules = {.pin = library->traits & TRAIT_PINNED};
    overlay(&rules, &policy->general);
    if (!(library->traits & TRAIT_CUDA_VERSION))
        rules.require.at_least = NO_VERSION;
    if (library->traits & TRAIT_DRIVER)
        rules = (Rules){.mode = rules.mode};

    bool ignore = false;
    const Section *sections[] = {find_section(policy, library, true),
                                 find_section(policy, library, false)};
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        if (sections[i]) {
            overlay(&rules, &sections[i]->rules);
            ignore = sections[i]->ignore;
        }
    }
    if (policy->mode_is_overridden)
        rules.mode = policy->overriding_mode;
    if (ignore)
        rules.mode = MODE_OFF;
    /* Writing `auto` asks for nothing that is not built in. */
    if (rules.prefer.count == 1 && ((const Place *)rules.prefer.items[0])->kind == PLACE_AUTO)
        rules.prefer = (List){0};
    return rules;
}

bool rules_restrict(const Rules *rules)
{
    return rules->forbid.count || rules->require.major || rules->require.at_least.count;
}

void policy_fail(Policy *policy, Arena *arena, Position at, const char *cause)
{
    if (!policy->error)
        policy->error = format(arena, "%s:%d:%d: %s", policy->file, at.line, at.column, cause);
}

bool policy_needs_environment_major(const Policy *policy)
{
    bool needs = policy->general.require.major_is_env;
    FOR_EACH (const Section, section, &policy->sections)
        needs |= section->rules.require.major_is_env;
    return needs;
}

static void set_major(Policy *policy, Arena *arena, Requirement *require, int major, size_t count)
{
    if (!require->major_is_env)
        return;
    if (count == 1)
        require->major = major;
    else
        policy_fail(policy, arena, require->major_at,
                    count ? "'major: env', but the environment has more than one CUDA major"
                          : "'major: env', but the environment has no CUDA major");
}

void policy_set_environment_major(Policy *policy, Arena *arena, int major, size_t count)
{
    set_major(policy, arena, &policy->general.require, major, count);
    FOR_EACH (Section, section, &policy->sections)
        set_major(policy, arena, &section->rules.require, major, count);
}
