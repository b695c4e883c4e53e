/* cudaaudit list */
#include <stdio.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/json.h"
#include "base/list.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/common/arguments.h"
#include "cli/common/output.h"
#include "cli/common/target.h"
#include "host/environment.h"
#include "host/files.h"
#include "host/listing.h"
#include "host/machine.h"
#include "host/packages.h"
#include "host/search.h"
#include "policy/advice.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/config/policy.h"
#include "policy/decide.h"
#include "policy/resolver.h"

typedef struct {
    Target target;
    const Requester *requester;
    List bundled; /* the paths in the sites' PACKAGE.libs directories */
    Table table;
    Text json;
} Lister;

static void find_bundled(Lister *lister)
{
    Arena *arena = lister->target.arena;
    Resolver *resolver = &lister->target.resolver;
    FOR_EACH (const Root, root, &resolver->environment.roots) {
        const Listing *site = directory_list(&resolver->machine.listings, root->path);
        for (const char *name = NULL; (name = listing_next(site, name));) {
            if (!ends_with(name, ".libs"))
                continue;
            List files =
                machine_glob(&resolver->machine, arena, path_join(arena, root->path, name), "lib");
            list_add_all(arena, &lister->bundled, &files);
        }
    }
}

static bool is_chosen(Lister *lister, const Copy *copy)
{
    Resolver *resolver = &lister->target.resolver;
    Query query = {.name = copy_soname(resolver->scratch, copy),
                   .requester = lister->requester,
                   .needed = true};
    Verdict verdict = resolve(resolver, &query);
    const Copy *answer =
        verdict_in_effect(&verdict, policy_rules(&resolver->policy, copy->library).mode);
    return answer && same_file(copy_status(answer), copy_status(copy));
}

static void add_copy(Lister *lister, const Copy *copy, const Package *package)
{
    Target *target = &lister->target;
    Resolver *resolver = &target->resolver;
    Arena *arena = target->arena;
    bool chosen = is_chosen(lister, copy);
    const char *defect = copy_defect(resolver, copy);
    json_open(&lister->json, NULL, '{');
    copy_to_json(resolver, copy, &lister->json);
    json_string(&lister->json, "package", package ? package->name : NULL);
    json_truth(&lister->json, "chosen", chosen);
    json_string(&lister->json, "defect", defect);
    json_close(&lister->json, '}');

    int major = copy_major(resolver, copy);
    table_row(&lister->table, chosen ? STYLE_GOOD : STYLE_PLAIN,
              format(arena, "%c %s", chosen ? '*' : ' ', copy->library->stem),
              copy_version_text(resolver, copy), major ? format(arena, "%d", major) : "?",
              origin_name(copy->origin), package ? package->name : "-",
              target_short_path(target, path_parent(arena, copy->path)), NULL);
    if (defect)
        table_note(&lister->table, defect);
}

static void add_library(Lister *lister, const Library *library)
{
    Resolver *resolver = &lister->target.resolver;
    List copies = resolver_inventory(resolver, library, lister->requester);
    FOR_EACH (const Copy, copy, &copies) {
        List packages = copy_packages(resolver, copy);
        add_copy(lister, copy, packages.count ? packages.items[0] : NULL);
    }
    FOR_EACH (const char, path, &lister->bundled) {
        Copy copy;
        LibraryName name = catalog_parse(path);
        if (name.library == library && resolver_identify(resolver, path, name, NULL, &copy) &&
            !copy_with_file(&copies, &copy)) {
            copy.origin = ORIGIN_BUNDLE;
            add_copy(lister, &copy, target_owner(&lister->target, path));
        }
    }
}

static int list(const Arguments *arguments)
{
    Arena *arena = arguments->arena;
    Lister lister = {.table = {.arena = arena}, .json = document_begin(arena)};
    Target *target = &lister.target;
    if (!target_open(target, arguments, path_operand(arguments, 0)) ||
        !target_policy_is_sound(target))
        return EXIT_USAGE;
    lister.requester = target->file ? target_requester(target, target->file) : &target->program;
    if (!lister.requester)
        return EXIT_USAGE;
    find_bundled(&lister);

    json_string(&lister.json, "target", target->path);
    json_open(&lister.json, "copies", '[');
    table_row(&lister.table, STYLE_STRONG, "  LIBRARY", "VERSION", "CUDA", "ORIGIN", "PACKAGE",
              "DIRECTORY", NULL);
    const Library *library;
    for (size_t i = 0; (library = catalog_at(i)); i++)
        add_library(&lister, library);
    json_close(&lister.json, ']');

    if (arguments->json) {
        document_end(&lister.json);
    } else if (lister.table.rows.count == 1) {
        printf("No CUDA library is in reach of %s\n", printable(arena, target->path));
    } else {
        table_print(&lister.table);
        target_print_legend(target);
    }
    return EXIT_SUCCESS;
}

const Command list_command = {
    .name = "list",
    .operands = "[PATH]",
    .summary = "List every copy of NVIDIA's libraries in reach",
    .help = "A * marks the copy that the module gives for each soname. PATH is an environment, a "
            "program\n"
            "or a library; by default the active environment, else that of python3.\n"
            "\n"
            "Examples:\n"
            "  cudaaudit list\n"
            "  cudaaudit list --json .venv\n",
    .options = OPTION_POLICY | OPTION_JSON,
    .most_operands = 1,
    .run = list,
};
