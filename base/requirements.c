#include "base/requirements.h"

#include <string.h>

#include "base/text.h"

#if defined(__x86_64__)
#define PROCESSOR "x86_64"
#else
#define PROCESSOR "aarch64"
#endif

enum {
    MOST_PARTS = 8,
    DEEPEST_MARKER = 32,
};

/* A stage that a version lacks has the value that sorts it rightly. */
#define BEFORE_ALL (-1L)
#define AFTER_ALL (1L << 62)

typedef struct {
    long epoch;
    long parts[MOST_PARTS];
    int count;
    long stage; /* 0 alpha, 1 beta, 2 candidate */
    long stage_number;
    long post;
    long dev;
    const char *local; /* after the +, or "" */
} Release;

static bool is_letter(char c)
{
    return to_lower(c) >= 'a' && to_lower(c) <= 'z';
}

static bool is_separator(char c)
{
    return c == '.' || c == '-' || c == '_';
}

static const char *after_spaces(const char *at)
{
    while (*at == ' ' || *at == '\t' || *at == '\r')
        at++;
    return at;
}

static const char *after_name(const char *at)
{
    while (is_letter(*at) || is_digit(*at) || is_separator(*at))
        at++;
    return at;
}

static int order_of(long a, long b)
{
    return (a > b) - (a < b);
}

/* Dates with a time of day are used as numbers, so read_number() is too narrow. */
static long read_long(const char **at)
{
    long value = 0;
    for (; is_digit(**at); ++*at)
        value = value < AFTER_ALL / 100 ? 10 * value + (**at - '0') : value;
    return value;
}

/* Steps past a label and its number, as in ".post1" or "rc". */
static bool read_label(const char **cursor, const char *label, long *number)
{
    const char *at = *cursor + is_separator(**cursor);
    for (; *label; label++)
        if (to_lower(*at++) != *label)
            return false;
    at += is_separator(*at) && is_digit(at[1]);
    *number = read_long(&at);
    *cursor = at;
    return true;
}

static bool read_release(const char *at, Release *release)
{
    static const struct {
        char label[8];
        long stage;
    } stages[] = {{"alpha", 0},   {"a", 0},   {"beta", 1}, {"b", 1},
                  {"preview", 2}, {"pre", 2}, {"c", 2},    {"rc", 2}};

    *release = (Release){.stage = AFTER_ALL, .post = BEFORE_ALL, .dev = AFTER_ALL, .local = ""};
    at += to_lower(*at) == 'v';
    if (strchr(at, '!')) {
        release->epoch = is_digit(*at) ? read_long(&at) : -1;
        if (release->epoch < 0 || *at++ != '!')
            return false;
    }
    do {
        if (!is_digit(*at) || release->count == MOST_PARTS)
            return false;
        release->parts[release->count++] = read_long(&at);
    } while (*at == '.' && is_digit(at[1]) && at++);

    for (size_t i = 0; i < COUNT_OF(stages) && release->stage == AFTER_ALL; i++)
        if (read_label(&at, stages[i].label, &release->stage_number))
            release->stage = stages[i].stage;
    if (*at == '-' && is_digit(at[1]))
        read_label(&at, "", &release->post);
    else if (!read_label(&at, "post", &release->post) && !read_label(&at, "rev", &release->post))
        read_label(&at, "r", &release->post);
    if (read_label(&at, "dev", &release->dev) && release->stage == AFTER_ALL &&
        release->post == BEFORE_ALL)
        release->stage = BEFORE_ALL;
    if (*at == '+' && at[1]) {
        release->local = at + 1;
        at = after_name(release->local);
    }
    return !*at;
}

/* The epoch and the first `count` numbers, of which those not written are 0. */
static int compare_numbers(const Release *a, const Release *b, int count)
{
    int order = order_of(a->epoch, b->epoch);
    for (int i = 0; !order && i < count; i++)
        order = order_of(a->parts[i], b->parts[i]);
    return order;
}

static int compare_public(const Release *a, const Release *b)
{
    int order = compare_numbers(a, b, MOST_PARTS);
    order = order ? order : order_of(a->stage, b->stage);
    order = order ? order : order_of(a->stage_number, b->stage_number);
    order = order ? order : order_of(a->post, b->post);
    return order ? order : order_of(a->dev, b->dev);
}

static bool ends_word(char c)
{
    return !c || is_separator(c);
}

static bool is_number_word(const char *at)
{
    read_long(&at);
    return ends_word(*at);
}

/* Word by word. A number comes after any text. */
static int compare_local(const char *a, const char *b)
{
    for (; *a && *b; a += !!*a, b += !!*b) {
        int order = order_of(is_number_word(a), is_number_word(b));
        if (!order && is_number_word(a))
            order = order_of(read_long(&a), read_long(&b));
        for (; !order && !(ends_word(*a) && ends_word(*b)); a++, b++)
            order = order_of(ends_word(*a) ? 0 : to_lower(*a), ends_word(*b) ? 0 : to_lower(*b));
        if (order)
            return order;
    }
    return order_of(!!*a, !!*b);
}

bool release_is_valid(const char *version)
{
    Release release;
    return read_release(version, &release);
}

int release_compare(const char *a, const char *b)
{
    Release first;
    Release second;
    bool first_is_valid = read_release(a, &first);
    bool second_is_valid = read_release(b, &second);
    if (!first_is_valid || !second_is_valid)
        return order_of(first_is_valid, second_is_valid);
    int order = compare_public(&first, &second);
    return order ? order : compare_local(first.local, second.local);
}

static bool is_pre_release(const Release *release)
{
    return release->stage != AFTER_ALL || release->dev != AFTER_ALL;
}

/* "<2" excludes 2's own pre-releases, and ">2" its own post-releases. */
static bool is_strictly(char direction, const Release *have, const Release *bound)
{
    Release same = *have;
    if (direction == '>') {
        if (bound->post == BEFORE_ALL && bound->dev == AFTER_ALL && have->post != BEFORE_ALL) {
            same.post = BEFORE_ALL;
            same.dev = AFTER_ALL;
        }
        return compare_public(&same, bound) > 0;
    }
    same = *bound;
    if (!is_pre_release(bound)) {
        same.dev = 0;
        same.stage = bound->post == BEFORE_ALL ? BEFORE_ALL : bound->stage;
    }
    return compare_public(have, &same) < 0;
}

static bool clause_allows(Arena *arena, const char *clause, const char *version)
{
    if (after_prefix(clause, "==="))
        return equal_ignoring_case(clause + 3, version);
    bool has_equals = *clause && clause[1] == '=';
    const char *text = clause + !!*clause + has_equals;
    bool is_prefix = ends_with(text, ".*");
    Release have;
    Release bound;
    if (!read_release(version, &have) ||
        !read_release(is_prefix ? string_slice(arena, text, strlen(text) - 2) : text, &bound))
        return true;

    int order = compare_public(&have, &bound);
    switch (*clause) {
    case '~':
        return order >= 0 && compare_numbers(&have, &bound, bound.count - 1) == 0;
    case '<':
    case '>':
        if (!has_equals)
            return is_strictly(*clause, &have, &bound);
        return *clause == '<' ? order <= 0 : order >= 0;
    default:
        if (is_prefix)
            order = compare_numbers(&have, &bound, bound.count);
        else if (!order && *bound.local)
            order = compare_local(have.local, bound.local);
        return (order == 0) == (*clause != '!');
    }
}

bool specifiers_allow(Arena *arena, const char *specifiers, const char *version)
{
    List alternatives = string_split(arena, specifiers, "|");
    FOR_EACH (const char, alternative, &alternatives) {
        bool allows = true;
        List clauses = string_split(arena, alternative, ",");
        FOR_EACH (const char, clause, &clauses)
            allows = allows && clause_allows(arena, clause, version);
        if (allows)
            return true;
    }
    return !alternatives.count;
}

/* If any version does, so does one that is named, or one just above it, or the lowest. */
bool specifiers_meet(Arena *arena, const char *a, const char *b)
{
    List clauses = string_split(arena, format(arena, "0,%s,%s", a, b), ",|");
    FOR_EACH (const char, clause, &clauses) {
        while (*clause && !is_digit(*clause))
            clause++;
        int length = (int)strlen(clause) - (ends_with(clause, ".*") ? 2 : 0);
        for (int above = 0; above < 2; above++) {
            const char *version = format(arena, "%.*s%s", length, clause, above ? ".0.0.1" : "");
            if (release_is_valid(version) && specifiers_allow(arena, a, version) &&
                specifiers_allow(arena, b, version))
                return true;
        }
    }
    return false;
}

const char *package_name(Arena *arena, const char *name, size_t length)
{
    char *spelt = arena_alloc(arena, length + 1);
    for (size_t i = 0, used = 0; spelt && i < length; i++)
        if (!is_separator(name[i]) || !i || !is_separator(name[i - 1]))
            spelt[used++] = (char)(is_separator(name[i]) ? '-' : to_lower(name[i]));
    return spelt ? spelt : "";
}

static const char *read_name(Arena *arena, const char **cursor)
{
    const char *start = after_spaces(*cursor);
    const char *end = after_name(start);
    *cursor = after_spaces(end);
    return end > start ? package_name(arena, start, (size_t)(end - start)) : NULL;
}

bool requirement_parse(Arena *arena, const char *line, PackageRequirement *requirement)
{
    const char *at = line;
    *requirement = (PackageRequirement){.name = read_name(arena, &at)};
    if (*at == '[') {
        do {
            at++;
            list_add(arena, &requirement->extras, read_name(arena, &at));
        } while (*at == ',');
        if (*at != ']')
            return false;
        at = after_spaces(at + 1);
    }
    Text specifiers = {.arena = arena};
    if (*at == '@') {
        /* A URL may hold a semicolon, so only a space ends it. */
        for (at = after_spaces(at + 1); *at && after_spaces(at) == at;)
            at++;
        at = after_spaces(at);
    }
    for (; *at && *at != ';'; at++)
        if (!strchr("() \t\r", *at))
            text_add_bytes(&specifiers, at, 1);
    requirement->specifiers = text_string(&specifiers);
    requirement->marker = *at ? string_copy(arena, after_spaces(at + 1)) : NULL;
    return requirement->name && strchr("<>=!~", *requirement->specifiers);
}

bool requirement_parse_conda(Arena *arena, const char *line, PackageRequirement *requirement)
{
    const char *at = line;
    /* conda does not take - and _ for the same. */
    const char *name = read_name(arena, &at);
    size_t length = (size_t)(after_name(line) - line);
    *requirement = (PackageRequirement){.name = name ? string_slice(arena, line, length) : NULL};
    Text specifiers = {.arena = arena};
    while (*at && *at != ' ') {
        const char *start = at;
        while (!strchr(" ,|", *at))
            at++;
        /* A bare version is exact. "=1.2", "1.2*" and "1.2.*" are prefixes. */
        bool is_loose = *start == '=' && start[1] != '=';
        bool is_prefix = is_loose || (at > start && at[-1] == '*');
        const char *end = at;
        while (end > start && (end[-1] == '*' || end[-1] == '.'))
            end--;
        start += is_loose && end > start;
        if (end > start)
            text_format(&specifiers, "%s%.*s%s",
                        strchr("<>=!~", *start) ? "" : "==", (int)(end - start), start,
                        is_prefix && !strchr("<>", *start) ? ".*" : "");
        if (*at == ',' || *at == '|')
            text_add_bytes(&specifiers, at++, 1);
    }
    requirement->specifiers = text_string(&specifiers);
    requirement->build = *after_spaces(at) ? string_copy(arena, after_spaces(at)) : NULL;
    return requirement->name;
}

bool pattern_matches(const char *pattern, const char *name)
{
    const char *after_star = NULL;
    const char *retry = NULL;
    while (*name) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = name;
        } else if (*pattern == *name) {
            pattern++;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++retry;
        } else {
            return false;
        }
    }
    while (*pattern == '*')
        pattern++;
    return !*pattern;
}

typedef struct {
    Arena *arena;
    const char *at;
    const char *python;
    const char *extra;
    bool compares_extra;
    bool is_damaged;
} Marker;

static bool read_token(Marker *marker, const char *token)
{
    const char *rest = after_prefix(after_spaces(marker->at), token);
    marker->at = rest ? rest : marker->at;
    return rest;
}

static const char *read_operand(Marker *marker)
{
    static const char fixed[][2][32] = {
        {"os-name", "posix"},
        {"sys-platform", "linux"},
        {"platform-system", "Linux"},
        {"platform-machine", PROCESSOR},
        {"implementation-name", "cpython"},
        {"platform-python-implementation", "CPython"},
        {"python-implementation", "CPython"},
    };
    const char *at = after_spaces(marker->at);
    const char *end = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;
    if (end) {
        marker->at = end + 1;
        return string_slice(marker->arena, at + 1, (size_t)(end - at - 1));
    }
    const char *name = read_name(marker->arena, &marker->at);
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (equal(name, fixed[i][0]))
            return fixed[i][1];
    if (equal(name, "python-full-version") || equal(name, "implementation-version"))
        return marker->python;
    Release python;
    if (equal(name, "python-version") && read_release(marker->python, &python))
        return format(marker->arena, "%ld.%ld", python.parts[0], python.parts[1]);
    marker->compares_extra |= equal(name, "extra");
    marker->is_damaged |= !name;
    return equal(name, "extra") ? marker->extra : "";
}

static bool read_comparison(Marker *marker)
{
    static const char operators[][4] = {"===", "==", "!=", "~=", "<=", ">=", "<", ">", "in", "not"};
    Arena *arena = marker->arena;
    marker->compares_extra = false;
    const char *left = read_operand(marker);
    const char *sign = NULL;
    for (size_t i = 0; !sign && i < COUNT_OF(operators); i++)
        sign = read_token(marker, operators[i]) ? operators[i] : NULL;
    marker->is_damaged |= !sign || (equal(sign, "not") && !read_token(marker, "in"));
    const char *right = read_operand(marker);
    if (marker->is_damaged || !sign)
        return false;
    if (marker->compares_extra) {
        left = package_name(arena, left, strlen(left));
        right = package_name(arena, right, strlen(right));
    }
    if (is_letter(*sign))
        return (strstr(right, left) != NULL) == equal(sign, "in");
    if (!marker->compares_extra && is_digit(*right) && release_is_valid(left))
        return clause_allows(arena, format(arena, "%s%s", sign, right), left);
    return strchr(sign, '=') && equal(left, right) == (*sign != '!');
}

static bool read_alternatives(Marker *marker, int depth)
{
    bool any = false;
    do {
        bool all = true;
        do {
            if (depth < DEEPEST_MARKER && read_token(marker, "(")) {
                all &= read_alternatives(marker, depth + 1);
                marker->is_damaged |= !read_token(marker, ")");
            } else {
                all &= read_comparison(marker);
            }
        } while (read_token(marker, "and"));
        any |= all;
    } while (read_token(marker, "or"));
    return any;
}

bool marker_holds(Arena *arena, const char *marker, const char *python, const char *extra)
{
    if (!marker)
        return true;
    Marker reader = {.arena = arena, .at = marker, .python = python, .extra = extra};
    bool holds = read_alternatives(&reader, 0);
    return holds && !reader.is_damaged && !*after_spaces(reader.at);
}
