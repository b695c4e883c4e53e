/* Says what the loader will not: who needs what, which copies there are, and what to do. */
#include "policy/advice.h"

#include <string.h>

#include "base/path.h"
#include "base/quote.h"
#include "host/files.h"
#include "host/links.h"
#include "host/symbols.h"
#include "host/via.h"
#include "policy/catalog/names.h"

void advice_add(Resolver *resolver, Advice *advice, const char *label, const Copy *copy,
                const char *note)
{
    Evidence *evidence = ARENA_NEW(resolver->scratch, Evidence);
    if (evidence)
        *evidence = (Evidence){label, copy, note};
    list_add(resolver->scratch, &advice->evidence, evidence);
}

const char *advice_text(Resolver *resolver, const Advice *advice)
{
    Arena *scratch = resolver->scratch;
    int width = 0;
    FOR_EACH (const Evidence, evidence, &advice->evidence) {
        int length = (int)strlen(copy_version_text(resolver, evidence->copy));
        width = length > width ? length : width;
    }
    Text text = {.arena = scratch};
    text_add(&text, printable(scratch, advice->headline));
    FOR_EACH (const Evidence, evidence, &advice->evidence) {
        text_format(&text, "\n  %-9s  %-*s  %s", evidence->label, width,
                    copy_version_text(resolver, evidence->copy),
                    printable(scratch, path_for_reader(resolver, evidence->copy->path)));
        if (evidence->note)
            text_format(&text, "  (%s)", printable(scratch, evidence->note));
    }
    if (advice->hint)
        text_format(&text, "\n  hint: %s", printable(scratch, advice->hint));
    return text_string(&text);
}

static const char *how_it_came(Resolver *resolver, const Copy *copy)
{
    if (copy->via == VIA_PRELOAD)
        return "from LD_PRELOAD";
    if (!copy->asked_by)
        return NULL;
    const char *asker = path_base(copy->asked_by);
    if (copy->via == VIA_PATH)
        return format(resolver->scratch, "opened by path from %s", asker);
    if (copy->via == VIA_LIBRARY_PATH)
        return format(resolver->scratch, "for %s, from LD_LIBRARY_PATH", asker);
    return format(resolver->scratch, "for %s", asker);
}

bool is_plugin_for(const char *path, const Library *library)
{
    if (library->traits & TRAIT_TOOLKIT || catalog_parse(path).library)
        return false;
    const char *word = library->family[0] ? library->family : library->stem;
    for (const char *at = path_base(path); *at; at++) {
        size_t same = 0;
        while (word[same] && to_lower(at[same]) == to_lower(word[same]))
            same++;
        if (!word[same])
            return true;
    }
    return false;
}

static int wanted_major(const LibraryName *name, const Requester *requester)
{
    int major = soname_major(name->library, name->abi);
    return major ? major : object_major(&requester->object);
}

Advice advise_unmet(Resolver *resolver, const Query *query, const Verdict *verdict)
{
    Arena *scratch = resolver->scratch;
    LibraryName name = catalog_parse(query->name);
    const char *needs =
        format(scratch, "%s needs %s", path_base(query->requester->path), query->name);
    Advice advice = {0};
    const Copy *unfit = NULL;
    bool has_own = false;
    FOR_EACH (const Copy, copy, &verdict->copies) {
        unfit = unfit || copy->loss == LOSS_OTHER_SONAME ? unfit : copy;
        has_own |= copy->origin != ORIGIN_SYSTEM && copy->loss != LOSS_OTHER_SONAME;
        if (copy->loaded)
            advice_add(resolver, &advice, "loaded", copy, how_it_came(resolver, copy));
        else
            advice_add(resolver, &advice, "found", copy, loss_text(resolver, copy));
    }
    const char *install = install_command(resolver, name.library, name.abi,
                                          wanted_major(&name, query->requester), NULL);
    if (verdict->refused) {
        advice.headline = format(scratch, "%s, which is refused: %s", needs,
                                 why_text(resolver, name.library, verdict));
        /* Installing helps only where the environment has no copy, and may have one. */
        Rules rules = policy_rules(&resolver->policy, name.library);
        const Copy *culprit = verdict->culprit;
        bool installs = verdict->why == WHY_OTHER_RELEASE ||
                        (culprit && culprit->loss == LOSS_FORBIDDEN && !has_own);
        advice.hint = installs ? install : edit_policy_command(resolver, why_line(&rules, verdict));
        return advice;
    }
    if (strchr(query->name, '/') || name.kind == NAME_RENAMED)
        return (Advice){
            .headline = format(scratch, "%s, and that very file is missing", needs),
            .hint = format(scratch, "reinstall or rebuild %s", path_base(query->requester->path))};
    if (unfit) {
        advice.headline = format(scratch, "%s, and no copy in reach can serve it", needs);
        advice.hint = unfit->loss == LOSS_LACKS_SYMBOL ? upgrade_command(resolver, unfit) : install;
        return advice;
    }

    advice = (Advice){.hint = install};
    List sonames = {0};
    List others = resolver_inventory(resolver, name.library, query->requester);
    Text only = {.arena = scratch};
    FOR_EACH (const Copy, copy, &others) {
        const char *soname = library_soname(scratch, copy->library, copy->abi);
        if (!list_has_string(&sonames, soname))
            text_format(&only, "%s%s", sonames.count ? " and " : "; there is only ", soname);
        list_add(scratch, &sonames, soname);
        advice_add(resolver, &advice, "found", copy, NULL);
    }
    advice.headline = format(scratch, "%s, which is not installed%s", needs, text_string(&only));
    return advice;
}

Advice advise_symbol(Resolver *resolver, const Requester *requester, const char *needed,
                     const char *symbol, const Copy *loaded)
{
    Arena *scratch = resolver->scratch;
    Advice advice = {.headline =
                         format(scratch, "%s needs %s, which the loaded %s lacks",
                                path_base(requester->path), symbol, path_base(loaded->path))};
    advice_add(resolver, &advice, "loaded", loaded, how_it_came(resolver, loaded));

    /* What the requester would have been given had it come first. */
    Query query = {.name = needed, .requester = requester, .needed = true, .thorough = true};
    Verdict verdict = resolve(resolver, &query);
    Symbols symbols = {0};
    if (verdict.copy)
        symbols_read(&symbols, copy_object(resolver, verdict.copy));
    bool would_do =
        verdict.copy && verdict.copy->loss == LOSS_NONE && symbols_find(&symbols, symbol);
    if (would_do)
        advice_add(resolver, &advice, "would do", verdict.copy, NULL);
    FOR_EACH (const Copy, copy, &verdict.copies)
        if (!would_do && !same_file(copy_status(copy), copy_status(loaded)))
            advice_add(resolver, &advice, "found", copy, loss_text(resolver, copy));

    if (would_do && loaded->via == VIA_PRELOAD)
        advice.hint = "take the first out of LD_PRELOAD";
    else if (would_do && verdict.copy->on_run_path && verdict.copy->origin != ORIGIN_ENV)
        advice.hint = format(
            scratch, "export LD_LIBRARY_PATH=%s${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}",
            shell_word(scratch, path_parent(scratch, path_plain(scratch, verdict.copy->path))));
    else if (would_do)
        advice.hint = "put 'prefer: newest' in a policy.yaml";
    else
        advice.hint = upgrade_command(resolver, loaded);
    return advice;
}

static Advice compare(Resolver *resolver, const Copy *first, const Copy *second)
{
    Advice advice = {0};
    advice_add(resolver, &advice, "first", first, how_it_came(resolver, first));
    advice_add(resolver, &advice, "second", second, how_it_came(resolver, second));
    return advice;
}

Advice advise_duplicate(Resolver *resolver, const Copy *first, const Copy *second)
{
    Arena *scratch = resolver->scratch;
    Advice advice = compare(resolver, first, second);
    const char *soname = library_soname(scratch, second->library, second->abi);
    if (version_equal(first->abi, second->abi)) {
        Rules rules = policy_rules(&resolver->policy, second->library);
        advice.headline = format(scratch, "a second %s is loaded", soname);
        if (rules.mode != MODE_ENFORCE)
            advice.hint = "the module is only observing; let it enforce";
        else if (first->via == VIA_PRELOAD)
            advice.hint = "take the first out of LD_PRELOAD";
        else if (rules.prefer.count)
            advice.hint = format(scratch, "put %s first under 'prefer'",
                                 path_parent(scratch, path_plain(scratch, second->path)));
        else
            advice.hint = "put 'prefer: newest' in a policy.yaml, to load the newer one alone";
    } else {
        advice.headline = format(scratch, "two majors in one process: %s and %s",
                                 library_soname(scratch, first->library, first->abi), soname);
        advice.hint = format(scratch, "use a build of %s for %s",
                             second->asked_by ? path_base(second->asked_by) : "the requester",
                             library_soname(scratch, first->library, first->abi));
    }
    return advice;
}

Advice advise_split(Resolver *resolver, const Copy *first, const Copy *second)
{
    Advice advice = compare(resolver, first, second);
    advice.headline = format(resolver->scratch, "%s and %s come from different releases",
                             path_base(first->path), path_base(second->path));
    advice.hint = first->via == VIA_PRELOAD
                      ? "take the first out of LD_PRELOAD"
                      : "put 'prefer: env' in a policy.yaml, to load both from the environment";
    return advice;
}
