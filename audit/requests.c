/* Turns a verdict into something that ld.so will carry out without crashing. */
#include "audit/requests.h"

#include <string.h>
#include <sys/stat.h>

#include "audit/notices.h"
#include "audit/support/module.h"
#include "base/arena.h"
#include "base/list.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "host/process.h"
#include "host/search.h"
#include "policy/advice.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/config/policy.h"
#include "policy/resolver.h"

/* Nothing can be created here, whether or not /proc is mounted. */
#define NOWHERE "/proc/cudaaudit"

static const char *candidate_answer; /* what to answer the rest of this search with */
static Copy expected;

/* Returning NULL gives an error with no name in it, and crashes ldd. A path that cannot exist
 * fails cleanly, and dlerror() quotes it. */
static const char *path_that_explains(Resolver *resolver, const Query *query,
                                      const Verdict *verdict)
{
    static Text path;
    path.arena = &module.memory;
    text_cut(&path, 0);
    const char *reason = why_text(resolver, catalog_parse(query->name).library, verdict);
    text_format(&path, NOWHERE "/refused (%s)/%s", printable(resolver->scratch, reason),
                printable(resolver->scratch, path_base(query->name)));
    return arena_exhausted() ? NOWHERE : path.data;
}

static const char *refuse(Resolver *resolver, const Query *query, const Verdict *verdict)
{
    /* When ld.so only lists, it makes up an object under the name that it last searched for, and
     * then asserts that it has one under the DT_NEEDED name. */
    bool may_be_listing =
        !module.started && ((module.process.loader_is_run && !strchr(query->name, '/')) ||
                            process_variable(&module.process, "LD_TRACE_LOADED_OBJECTS"));
    if (!may_be_listing)
        return path_that_explains(resolver, query, verdict);
    /* NULL for a candidate leaves errno stale, which can end the search early. */
    candidate_answer = NOWHERE;
    return query->name;
}

static const char *redirect(const Query *query, const Copy *copy)
{
    /* A fresh load must be redirected now: later, it would keep the old path as its $ORIGIN. */
    if (!copy->loaded || !query->needed || strchr(query->name, '/'))
        return copy->path;
    /* Redirected now, a loaded object would not gain the DT_NEEDED name, and ld.so would fail an
     * assertion when it checks symbol versions. It does gain it through a candidate path. A path
     * has no candidates, so one with versions is never answered with a loaded copy. */
    candidate_answer = copy->path;
    return query->name;
}

static const char *carry_out(Resolver *resolver, const Query *query, const Verdict *verdict,
                             const Rules *rules)
{
    if (verdict->refused)
        return refuse(resolver, query, verdict);
    const Copy *copy = verdict->copy;
    if (!copy)
        return query->name;
    if (verdict_changes(verdict))
        return redirect(query, copy);
    /* The loader would wait for ever on a FIFO. */
    if (!S_ISREG(copy_status(copy)->mode))
        return refuse(resolver, query, verdict);
    /* Where it would come to the same file, we spare it the search; and under rules that forbid,
     * we make sure of it. Otherwise its own search is the safest. */
    bool sure = !copy->loaded && !copy->loss && !strchr(query->name, '/') &&
                (copy->origin == ORIGIN_ENV || rules_restrict(rules));
    return sure ? copy->path : query->name;
}

static void expect(const Query *query, const Copy *copy)
{
    expected = copy ? copy_as_loaded(copy, query) : (Copy){0};
    expected.asked_by = module_keep(query->requester->path);
}

static const char *answer(const char *name, const Library *library, Record *record)
{
    Resolver *resolver = module_resolver();
    Rules rules = policy_rules(&resolver->policy, library);
    if (!(library->traits & TRAIT_DRIVER))
        notice_policy(resolver, rules.mode);
    Query query = {.name = name, .requester = requester_of(resolver->scratch, record)};
    if (rules.mode == MODE_OFF || !query.requester)
        return name;
    query.requester_copy = record->loaded ? &record->loaded->copy : NULL;
    query.loaded = loaded_copies(resolver->scratch, record->space);
    query.needed = search_needed_entry(&query.requester->object, name) != NULL;
    if (!module.started && record == program_record()) {
        /* Whatever else the program asks for this early is a preload, from one place or another. */
        List preloads = process_preloads(&module.process, resolver->scratch);
        query.preload = !query.needed || list_has_string(&preloads, name);
    }
    query.thorough = notices_want_every_reason();
    if (!query.needed)
        module_next_epoch();

    Verdict verdict = resolve(resolver, &query);
    if (arena_exhausted())
        return name;
    notice_verdict(resolver, &query, &verdict, rules.mode);
    expect(&query, verdict_in_effect(&verdict, rules.mode));
    return rules.mode == MODE_ENFORCE ? carry_out(resolver, &query, &verdict, &rules) : name;
}

const char *request_begin(const char *name, Record *requester)
{
    candidate_answer = NULL;
    expected.asked_by = NULL;
    record_request(requester, name);
    const Library *library = catalog_parse(name).library;
    if (!library || !requester || arena_exhausted())
        return name;
    name = answer(name, library, requester);
    module_rest();
    return name;
}

const char *request_candidate(const char *path)
{
    return candidate_answer ? candidate_answer : path;
}

const Copy *request_take_expected(void)
{
    static Copy taken;
    taken = expected;
    expected.asked_by = NULL;
    return taken.asked_by ? &taken : NULL;
}
