/* cudaaudit explain */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/json.h"
#include "base/list.h"
#include "base/path.h"
#include "base/spelling.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/commands.h"
#include "cli/common/arguments.h"
#include "cli/common/output.h"
#include "cli/common/target.h"
#include "host/files.h"
#include "host/object.h"
#include "host/search.h"
#include "host/via.h"
#include "policy/advice.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/config/policy.h"
#include "policy/decide.h"
#include "policy/resolver.h"

static const Library *library_called(Arena *arena, const char *word)
{
    const char *stem = after_prefix(word, "lib") ? word + strlen("lib") : word;
    List stems = {0};
    const Library *library;
    for (size_t i = 0; (library = catalog_at(i)); i++) {
        if (equal_ignoring_case(library->stem, stem))
            return library;
        list_add(arena, &stems, library->stem);
    }
    const char *nearest = nearest_word(string_slice(arena, stem, strcspn(stem, ".")), &stems);
    complain("'%s' is not one of NVIDIA's libraries, so the module leaves it alone%s", word,
             nearest ? format(arena, "; did you mean '%s'?", nearest) : "");
    return NULL;
}

/* For a bare stem: the name that the requester needs, else the soname of the best copy. */
static const char *name_to_ask(Target *target, const Requester *requester, const char *word)
{
    if (catalog_parse(word).library)
        return word;
    const Library *library = library_called(target->arena, word);
    if (!library)
        return NULL;
    size_t cursor = 0;
    for (const char *entry; (entry = object_next_needed(&requester->object, &cursor));)
        if (catalog_parse(entry).library == library)
            return entry;
    List copies = resolver_inventory(&target->resolver, library, requester);
    const Copy *best = copies.count ? copies.items[0] : NULL;
    return library_soname(target->arena, library, best ? best->abi : NO_VERSION);
}

static bool add_loaded(Target *target, Query *query, const char *path, bool must_be_ours)
{
    Copy *copy = ARENA_NEW(target->arena, Copy);
    LibraryName name = catalog_parse(path);
    if (!copy || !name.library || !resolver_identify(&target->resolver, path, name, NULL, copy)) {
        if (must_be_ours)
            complain("%s: %s", path,
                     name.library ? "no such file" : "not one of NVIDIA's libraries");
        return !must_be_ours;
    }
    if (copy_with_file(&query->loaded, copy))
        return true;
    copy->loaded = true;
    list_add(target->arena, &query->loaded, copy);
    if (same_path(path, query->requester->path))
        query->requester_copy = copy;
    return true;
}

static const char *reason_for(Resolver *resolver, const Verdict *verdict, const Copy *copy)
{
    return copy == verdict->copy ? why_text(resolver, copy->library, verdict)
                                 : loss_text(resolver, copy);
}

static void print_json(Target *target, const Query *query, const Verdict *verdict,
                       const Rules *rules)
{
    Resolver *resolver = &target->resolver;
    Text json = document_begin(target->arena);
    verdict_to_json(resolver, query, verdict, rules->mode, &json);
    json_string(&json, "policy", resolver->policy.file);
    json_known_number(&json, "policy_line", why_line(rules, verdict));
    json_open(&json, "copies", '[');
    FOR_EACH (const Copy, copy, &verdict->copies) {
        bool chosen = copy == verdict->copy;
        json_open(&json, NULL, '{');
        copy_to_json(resolver, copy, &json);
        json_string(&json, "found_by", via_text(copy->via));
        json_truth(&json, "chosen", chosen);
        json_string(&json, "reason", chosen ? why_name(verdict->why) : loss_name(copy->loss));
        json_string(&json, "detail", reason_for(resolver, verdict, copy));
        json_known_number(&json, "policy_line",
                          chosen ? why_line(rules, verdict) : loss_line(rules, copy->loss));
        json_close(&json, '}');
    }
    json_close(&json, ']');
    document_end(&json);
}

static void print_text(Target *target, const Query *query, const Verdict *verdict,
                       const Rules *rules)
{
    Resolver *resolver = &target->resolver;
    Arena *arena = target->arena;
    Table heading = {.arena = arena};
    const char *outcome = verdict->refused ? "refused" : "not found";
    if (verdict->copy)
        outcome = target_short_path(target, verdict->copy->path);
    table_row(
        &heading, STYLE_PLAIN, "request",
        format(arena, "%s, %s", query->name, query->needed ? "as a DT_NEEDED entry" : "by dlopen"),
        NULL);
    if (query->requester->object.segments)
        table_row(&heading, STYLE_PLAIN, "from",
                  query->requester == &target->program
                      ? path_base(query->requester->path)
                      : target_short_path(target, query->requester->path),
                  NULL);
    table_row(&heading, STYLE_PLAIN, "policy",
              resolver->policy.file ? path_for_reader(resolver, resolver->policy.file) : "built in",
              NULL);
    table_row(&heading, verdict->copy ? STYLE_GOOD : STYLE_BAD, "answer", outcome, NULL);
    if (rules->mode != MODE_ENFORCE)
        table_note(&heading,
                   "the module does not enforce this, so the loader's choice is what loads");
    else if (!verdict->copy)
        table_note(&heading, why_text(resolver, catalog_parse(query->name).library, verdict));
    table_print(&heading);
    if (!verdict->copies.count)
        return;

    Table table = {.arena = arena};
    table_row(&table, STYLE_STRONG, "  VERSION", "CUDA", "ORIGIN", "FOUND BY", "PATH", NULL);
    FOR_EACH (const Copy, copy, &verdict->copies) {
        bool chosen = copy == verdict->copy;
        int major = copy_major(resolver, copy);
        table_row(&table, chosen ? STYLE_GOOD : STYLE_PLAIN,
                  format(arena, "%c %s", chosen ? '*' : ' ', copy_version_text(resolver, copy)),
                  major ? format(arena, "%d", major) : "?", origin_name(copy->origin),
                  copy->loaded ? "loaded" : via_text(copy->via),
                  target_short_path(target, copy->path), NULL);
        table_note(&table,
                   format(arena, "%s%s", reason_for(resolver, verdict, copy),
                          copy->loaders_choice && !chosen ? "; loads without the module" : ""));
    }
    puts("");
    table_print(&table);
    target_print_legend(target);
}

static int explain(const Arguments *arguments)
{
    Target target;
    const char *path = path_operand(arguments, 1);
    if (!target_open(&target, arguments, path ? path : arguments->requester) ||
        !target_policy_is_sound(&target))
        return EXIT_USAGE;
    const char *asker = arguments->requester && path ? arguments->requester : target.file;
    Query query = {.requester = asker ? target_requester(&target, asker) : &target.program,
                   .thorough = true};
    if (!query.requester ||
        !(query.name = name_to_ask(&target, query.requester, arguments->operands[0])))
        return EXIT_USAGE;
    query.needed = search_needed_entry(&query.requester->object, query.name) != NULL;
    FOR_EACH (const char, file, &arguments->after)
        if (!add_loaded(&target, &query, file, true))
            return EXIT_USAGE;
    add_loaded(&target, &query, query.requester->path, false);

    Verdict verdict = resolve(&target.resolver, &query);
    Rules rules = policy_rules(&target.resolver.policy, catalog_parse(query.name).library);
    if (arguments->json)
        print_json(&target, &query, &verdict, &rules);
    else
        print_text(&target, &query, &verdict, &rules);
    const Copy *answer = verdict_in_effect(&verdict, rules.mode);
    return answer && loss_is_mild(answer->loss) ? EXIT_SUCCESS : EXIT_FINDING;
}

const Command explain_command = {
    .name = "explain",
    .operands = "LIBRARY [PATH]",
    .summary = "Show which copy answers one request, and why each other does not",
    .help = "LIBRARY is a stem (cudart), a file name (libcudart.so.12) or a path. PATH is the "
            "environment or\n"
            "program to ask in; by default that of the --for file, else the active one.\n"
            "Exits 1 if no copy that can serve would load.\n"
            "\n"
            "Examples:\n"
            "  cudaaudit explain cudart\n"
            "  cudaaudit explain libnvJitLink.so.12 --for build/libmine.so .venv\n"
            "  cudaaudit explain cublasLt --after /usr/local/cuda/lib64/libcublas.so.13\n",
    .options = OPTION_POLICY | OPTION_FOR | OPTION_AFTER | OPTION_JSON,
    .least_operands = 1,
    .most_operands = 2,
    .run = explain,
};
