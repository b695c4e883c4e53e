#include "policy/config/values.h"

#include <string.h>

#include "base/path.h"
#include "base/spelling.h"
#include "host/links.h"

void parser_fail(Parser *parser, const Node *node, const char *pattern, ...)
{
    if (parser->policy->error)
        return;
    Text cause = {.arena = parser->scratch};
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(&cause, pattern, arguments);
    va_end(arguments);
    policy_fail(parser->policy, parser->arena, node->at, text_string(&cause));
}

void parser_fail_unknown(Parser *parser, const Node *node, const char *what, const List *words)
{
    Text advice = {.arena = parser->scratch};
    const char *nearest = nearest_word(node->word, words);
    if (nearest) {
        text_format(&advice, "; did you mean '%s'?", nearest);
    } else if (strchr(node->word, ':')) {
        text_add(&advice, "; put a space after the colon");
    } else if (words->count <= 8) {
        for (size_t i = 0; i < words->count; i++) {
            const char *lead = i == 0 ? "; expected " : i + 1 < words->count ? ", " : " or ";
            text_format(&advice, "%s%s", lead, (const char *)words->items[i]);
        }
    }
    parser_fail(parser, node, "unknown %s '%s'%s", what, node->word, text_string(&advice));
}

static bool expect_word(Parser *parser, const Node *node, const char *what)
{
    if (node->kind != NODE_WORD)
        parser_fail(parser, node, "expected a %s here, not %s", what,
                    node->kind == NODE_LIST  ? "a list"
                    : node->kind == NODE_MAP ? "keys and values"
                                             : "nothing");
    return node->kind == NODE_WORD;
}

static int index_of(const List *words, const char *word)
{
    for (size_t i = 0; i < words->count; i++)
        if (equal_ignoring_case(words->items[i], word))
            return (int)i;
    return -1;
}

int read_choice(Parser *parser, const Node *node, const char *what, const char *choices)
{
    if (!expect_word(parser, node, what))
        return -1;
    List words = string_split(parser->scratch, choices, " ");
    int index = index_of(&words, node->word);
    if (index < 0)
        parser_fail_unknown(parser, node, what, &words);
    return index;
}

bool read_truth(Parser *parser, const Node *node, const char *key)
{
    const char *what = format(parser->scratch, "value for %s", key);
    return read_choice(parser, node, what, "true false yes no on off") % 2 == 0;
}

/* Takes 12.5, and also v12.5, CUDA 12.5, cu12 and 12.x. */
static Version read_numbers(const char *word)
{
    for (const char *lead = "cuda"; *lead && to_lower(*word) == *lead; lead++)
        word++;
    word += *word == ' ' || *word == '-' || to_lower(*word) == 'v';
    Version version = version_read(&word);
    bool whole = !*word || equal_ignoring_case(word, ".x") || equal(word, ".*");
    return whole ? version : NO_VERSION;
}

void read_major(Parser *parser, const Node *node, Requirement *require)
{
    require->major_at = node->at;
    if (!expect_word(parser, node, "CUDA major"))
        return;
    if (equal_ignoring_case(node->word, "env")) {
        require->major_is_env = true;
        return;
    }
    Version version = read_numbers(node->word);
    require->major = version.parts[0];
    /* PyTorch spells CUDA 12.8 as cu128. */
    if (version.count == 1 && require->major >= 100 && require->major < 1000)
        version = (Version){{require->major / 10, require->major % 10}, 2};

    if (version.count > 1 && version.parts[1])
        parser_fail(parser, node, "'%s' is not a CUDA major; write 'major: %d' and 'at_least: %s'",
                    node->word, version.parts[0], version_text(parser->scratch, version));
    else if (version.parts[0] < 9 || version.parts[0] > 99)
        parser_fail(parser, node, "'%s' is not a CUDA major; expected a number such as 12, or env",
                    node->word);
    require->major = version.parts[0];
}

Version read_version(Parser *parser, const Node *node)
{
    if (!expect_word(parser, node, "version"))
        return NO_VERSION;
    Version version = read_numbers(node->word);
    if (!version.count)
        parser_fail(parser, node, "'%s' is not a version; expected one such as 12.5", node->word);
    else if (version.parts[0] >= 100 && to_lower(node->word[0]) == 'c')
        parser_fail(parser, node, "write '%s' with its dot, as %d.%d", node->word,
                    version.parts[0] / 10, version.parts[0] % 10);
    return version;
}

static bool is_name_character(char c)
{
    return is_digit(c) || c == '_' || (to_lower(c) >= 'a' && to_lower(c) <= 'z');
}

static void add_variable(Parser *parser, const Node *node, Text *text, const char *name)
{
    const char *value = process_variable(parser->process, name);
    if (!value)
        parser_fail(parser, node, "the variable %s is not set", name);
    else if (text->length + strlen(value) > 4096)
        parser_fail(parser, node, "with %s expanded, the directory's name is too long", name);
    else
        text_add(text, value);
}

static const char *expand(Parser *parser, const Node *node)
{
    Text text = {.arena = parser->scratch};
    const char *at = node->word;
    if (*at == '~') {
        if (at[1] && at[1] != '/')
            parser_fail(parser, node, "only your own home can be written with ~");
        add_variable(parser, node, &text, "HOME");
        at++;
    }
    while (*at && !parser->policy->error) {
        bool braced = after_prefix(at, "${") != NULL;
        if (!braced && !(*at == '$' && is_name_character(at[1]))) {
            text_add_bytes(&text, at++, 1);
            continue;
        }
        const char *name = at + 1 + braced;
        for (at = name; is_name_character(*at);)
            at++;
        if (braced && (*at != '}' || at == name))
            parser_fail(parser, node, "a variable is written ${NAME}");
        add_variable(parser, node, &text, string_slice(parser->scratch, name, (size_t)(at - name)));
        at += braced && *at;
    }
    return text_string(&text);
}

static void read_directory(Parser *parser, const char *path, Place *place)
{
    Arena *scratch = parser->scratch;
    path = path_join(scratch, path_parent(scratch, parser->policy->file), path);
    place->kind = PLACE_DIRECTORY;
    place->real_directory = string_copy(parser->arena, path_real(scratch, path));
    place->directory = strstr(path, "/..") ? place->real_directory
                                           : string_copy(parser->arena, path_tidy(scratch, path));
}

static void read_place(Parser *parser, const Node *node, RuleKey key, List *places)
{
    Place *place = ARENA_NEW(parser->arena, Place);
    if (!place || parser->policy->error || !expect_word(parser, node, "word or directory"))
        return;
    const char *path = expand(parser, node);
    if (strchr(path, '/')) {
        read_directory(parser, path, place);
    } else if (key == KEY_PREFER) {
        place->kind = (PlaceKind)read_choice(parser, node, "place (a directory has a / in it)",
                                             "auto env system newest");
    } else {
        int choice = read_choice(parser, node, "place (a directory has a / in it)", "env system");
        place->kind = choice == 0 ? PLACE_ENV : PLACE_SYSTEM;
    }
    list_add(parser->arena, places, place);
}

List read_places(Parser *parser, const Node *node, RuleKey key)
{
    List places = {0};
    if (node->kind == NODE_LIST) {
        FOR_EACH (const Node, item, &node->children)
            read_place(parser, item, key, &places);
    } else if (node->kind != NODE_EMPTY) {
        /* `/a, /b` with no brackets would be one directory that does not exist. */
        if (node->kind == NODE_WORD && strstr(node->word, ", "))
            parser_fail(parser, node, "a list needs brackets: [%s]", node->word);
        read_place(parser, node, key, &places);
    }
    return places;
}
