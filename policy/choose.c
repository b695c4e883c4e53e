/* Ranks the copies that can serve: `prefer`, and the built-in order. */
#include "base/list.h"
#include "host/via.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/config/policy.h"
#include "policy/decide.h"
#include "policy/judge.h"

static const Place environment = {.kind = PLACE_ENV};
static const Place the_system = {.kind = PLACE_SYSTEM};

/* Lower is better. Copies of equal rank keep the order in which they were found. */
static long rank(const Copy *copy)
{
    enum {
        LAST = 1 << 20
    };
    /* That a named copy is on the run path says nothing: it is where it was put. */
    bool reached = copy_is_env(copy) ? copy->on_run_path && !copy->named : copy->loaders_choice;
    long within_origin = reached ? 0 : copy->layout_rank ? copy->layout_rank : LAST;
    return (long)copy->origin * (LAST + 1) + within_origin;
}

static bool is_partial(Decision *decision, const Copy *copy, const List *pool)
{
    Inspector *inspector = decision->inspector;
    if (!copy->library->family[0])
        return false;
    unsigned has = inspector->relatives(inspector, copy);
    FOR_EACH (const Copy, other, pool) {
        unsigned other_has = inspector->relatives(inspector, other);
        if (has != other_has && (has & other_has) == has && same_major(decision, copy, other))
            return true;
    }
    return false;
}

static bool is_of_unlikely_major(Decision *decision, const Copy *copy)
{
    Inspector *inspector = decision->inspector;
    if (decision->request->requester_major || soname_major(copy->library, decision->abi))
        return false;
    int major = inspector->major(inspector, copy);
    int likely = major ? inspector->likely_major(inspector) : 0;
    return likely && likely != major;
}

/* Keeps the copies that do not have this drawback, unless all have it. */
static void weed(Decision *decision, List *pool, Loss drawback)
{
    if (pool->count < 2)
        return;
    List kept = {0};
    List dropped = {0};
    FOR_EACH (Copy, copy, pool) {
        bool has = drawback == LOSS_PARTIAL_FAMILY ? is_partial(decision, copy, pool)
                                                   : is_of_unlikely_major(decision, copy);
        list_add(decision->arena, has ? &dropped : &kept, copy);
    }
    if (!kept.count)
        return;
    FOR_EACH (Copy, copy, &dropped)
        pass_over(copy, drawback);
    *pool = kept;
}

static Copy *best_of(Decision *decision, List *pool)
{
    weed(decision, pool, LOSS_UNLIKELY_MAJOR);
    weed(decision, pool, LOSS_PARTIAL_FAMILY);
    Copy *best = NULL;
    FOR_EACH (Copy, copy, pool)
        if (!best || rank(copy) < rank(best))
            best = copy;
    return best;
}

/* A dlopen that would have failed may be a probe. It is not made to succeed from a toolkit that
 * the program never asked for, nor with a second major. */
static bool would_mislead_probe(const Decision *decision, const Copy *copy)
{
    if (decision->request->needed || decision_original(decision) || copy->loaded)
        return false;
    FOR_EACH (const Copy, other, &decision->copies)
        if (other->loaded && other->library == copy->library &&
            other->abi.parts[0] != copy->abi.parts[0] && !(copy->library->traits & TRAIT_PER_MINOR))
            return true;
    return copy->via == VIA_TOOLKIT;
}

static List pool_of(Decision *decision, const Place *place, bool built_in)
{
    List pool = {0};
    FOR_EACH (Copy, copy, &decision->copies) {
        if ((place && !copy_in_place(decision, copy, place)) || !copy_serves(decision, copy))
            continue;
        if (built_in && would_mislead_probe(decision, copy))
            pass_over(copy, LOSS_PROBE);
        else
            list_add(decision->arena, &pool, copy);
    }
    return pool;
}

static Copy *newest_of(Decision *decision, List *pool)
{
    Copy *best = best_of(decision, pool);
    FOR_EACH (Copy, copy, pool) {
        if (copy == best || !same_major(decision, copy, best))
            continue;
        if (!as_new_as(decision, best, copy) && as_new_as(decision, copy, best)) {
            pass_over(best, LOSS_OLDER);
            best = copy;
        } else if (!as_new_as(decision, copy, best)) {
            pass_over(copy, LOSS_OLDER);
        }
    }
    return best;
}

/* Someone may depend on the loader's newer copy, and a later requester cannot be foreseen. */
static Choice unless_older(Decision *decision, Copy *own, Copy *loaders)
{
    if (!loaders || loaders == own || !same_major(decision, loaders, own) ||
        as_new_as(decision, own, loaders))
        return (Choice){own, WHY_ENVIRONMENT};
    pass_over(own, LOSS_OLDER);
    return (Choice){loaders, WHY_NEWER};
}

static Choice choose_near(Decision *decision)
{
    List pool = pool_of(decision, &environment, true);
    Copy *original = decision_original(decision);
    if (original && !copy_is_env(original) && copy_serves(decision, original))
        list_add(decision->arena, &pool, original);
    Copy *best = best_of(decision, &pool);
    if (!best || best == original)
        return (Choice){best, best && copy_is_env(best) ? WHY_ENVIRONMENT : WHY_LOADERS_CHOICE};

    if (!list_has(&pool, original))
        return (Choice){best, WHY_ENVIRONMENT};

    /* Nothing tells which of the environment's majors is wanted, except the way that it was asked.
     */
    if (copy_is_env(original) && !same_major(decision, best, original))
        return (Choice){original, WHY_ENVIRONMENT};
    Choice choice = unless_older(decision, best, original);
    if (choice.copy == best &&
        (best->loss_detail = decision->inspector->bad_dependency(decision->inspector, best))) {
        pass_over(best, LOSS_DEPENDENCY);
        return (Choice){original, WHY_LOADERS_CHOICE};
    }
    return choice;
}

static Choice choose_built_in(Decision *decision)
{
    if (decision->situation->jetson) {
        decision_widen(decision);
        List pool = pool_of(decision, &the_system, true);
        if (pool.count)
            return (Choice){best_of(decision, &pool), WHY_SYSTEM};
    }
    Choice near = choose_near(decision);
    if (near.copy && (copy_is_env(near.copy) || !is_of_unlikely_major(decision, near.copy)))
        return near;

    /* A requester of another major shares the soname with those that the loader's choice is for. So
     * the environment's own stays, and the system's gives way only to a copy that is known to fit.
     */
    Copy *original = decision_original(decision);
    bool lost_by_major = original && original->loss == LOSS_NOT_REQUESTERS_MAJOR;
    if (lost_by_major && copy_is_env(original))
        return near;
    decision_widen(decision);
    List pool = {0};
    List serving = pool_of(decision, NULL, true);
    FOR_EACH (Copy, copy, &serving)
        if (!lost_by_major || decision->inspector->major(decision->inspector, copy))
            list_add(decision->arena, &pool, copy);
    Copy *best = best_of(decision, &pool);
    if (near.copy && list_has(&pool, near.copy))
        return near;
    return (Choice){best, best && best->loaded ? WHY_LOADED : WHY_SYSTEM};
}

/* What the loader would find if it were asked for the soname. */
static Copy *loaders_choice_for_soname(Decision *decision)
{
    decision_widen(decision);
    Copy *first = NULL;
    FOR_EACH (Copy, copy, &decision->copies)
        if (copy->search_rank && copy->via != VIA_TOOLKIT &&
            (!first || copy->search_rank < first->search_rank) && copy_serves(decision, copy))
            first = copy;
    return first;
}

Choice choose_from_environment(Decision *decision)
{
    List pool = pool_of(decision, &environment, true);
    Copy *best = best_of(decision, &pool);
    /* Under such a name, the copy takes a soname that would have stayed free for a later request.
     */
    NameKind kind = decision->request->parsed.kind;
    bool takes_soname =
        kind == NAME_RENAMED || (kind == NAME_UNVERSIONED && !decision->request->is_path);
    return unless_older(decision, best,
                        best && takes_soname ? loaders_choice_for_soname(decision) : NULL);
}

Choice choose_preferred(Decision *decision)
{
    FOR_EACH (const Place, place, &decision->rules->prefer) {
        if (place->kind == PLACE_AUTO) {
            Choice choice = choose_built_in(decision);
            if (choice.copy)
                return choice;
            continue;
        }
        if (place->kind == PLACE_SYSTEM || place->kind == PLACE_NEWEST)
            decision_widen(decision);
        List pool = pool_of(decision, place, false);
        if (pool.count)
            return (Choice){place->kind == PLACE_NEWEST ? newest_of(decision, &pool)
                                                        : best_of(decision, &pool),
                            WHY_PREFERRED};
    }
    return (Choice){NULL, WHY_NOT_FOUND};
}

Choice choose(Decision *decision)
{
    Choice choice = choose_preferred(decision);
    return choice.copy ? choice : choose_built_in(decision);
}
