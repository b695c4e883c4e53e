#include "base/arena.h"
#include "base/quote.h"
#include "base/text.h"
#include "fuzz.h"
#include "host/process.h"
#include "policy/catalog/libraries.h"
#include "policy/config/parse.h"
#include "policy/config/policy.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static char home[] = "HOME=/nonexistent/home";
    Arena arena = {0};
    Process process;
    process_imagine(&process, &arena, "", (char *[]){home, NULL});
    Text content = {.arena = &arena};
    text_add_bytes(&content, bytes, size);

    Likeness likeness;
    Policy policy = policy_parse(&arena, &process, "/nonexistent/policy.yaml", &content, &likeness);
    policy_set_environment_major(&policy, &arena, 12, size % 3);
    if (policy.error)
        printable(&arena, policy.error);
    for (size_t i = 0; catalog_at(i); i += 7)
        if (policy_rules(&policy, catalog_at(i)).mode > MODE_OFF)
            __builtin_trap();
    arena_release(&arena);
    return 0;
}
