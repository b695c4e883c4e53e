#include "policy/config/document.h"

#include <string.h>
#include <yaml.h>

#include "base/map.h"

typedef struct {
    Arena *arena;
    const Text *content;
    yaml_parser_t parser;
    Document document;
    Map anchors;
    size_t weight;
    int documents;
    int depth;
    Node *open[POLICY_DEEPEST];
    const char *open_anchors[POLICY_DEEPEST];
} Reader;

static Position position_of(yaml_mark_t mark)
{
    return (Position){(int)mark.line + 1, (int)mark.column + 1};
}

static void fail(Reader *reader, Position at, const char *cause)
{
    reader->document = (Document){.error = cause, .error_at = at};
}

List document_lines(Arena *arena, const Text *content)
{
    Text narrow = {.arena = arena};
    for (size_t i = 0; i < content->length; i++) {
        char c = content->data[i];
        bool in_mark = i < 3 && (unsigned char)c >= 0x80;
        if (c && !in_mark)
            text_add_bytes(&narrow, &c, 1);
    }
    return string_split(arena, narrow.data, "\n");
}

/* What typing or pasting has done to the line where the parser stopped, or to the one before. */
static const char *find_slip(Reader *reader, Position *at)
{
    List lines = document_lines(reader->arena, reader->content);
    for (int number = at->line; number > 0 && number >= at->line - 1; number--) {
        const char *line = (size_t)number <= lines.count ? lines.items[number - 1] : "";
        const char *place = line;
        while (*place == ' ' || *place == '-')
            place++;
        const char *slip = NULL;
        if (*place == '\t')
            slip = "a tab is used for indentation; YAML allows only spaces";
        else if (after_prefix(place, "```"))
            slip = "a Markdown fence has been pasted in; delete this line";
        else if ((place = strstr(line, "\xc2\xa0")))
            slip = "this is a no-break space; type a plain one";
        if (slip) {
            *at = (Position){number, (int)(place - line) + 1};
            return slip;
        }
    }
    return NULL;
}

static void fail_as_parser_did(Reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    const char *problem = parser->problem ? parser->problem : "out of memory";
    Position at = position_of(parser->problem_mark);
    const char *slip;
    if (parser->error == YAML_READER_ERROR) {
        at = (Position){1, 1};
        for (size_t i = 0; i < parser->problem_offset && i < reader->content->length; i++)
            at = reader->content->data[i] == '\n' ? (Position){at.line + 1, 1}
                                                  : (Position){at.line, at.column + 1};
        fail(reader, at, format(reader->arena, "%s; save the file as UTF-8 text", problem));
    } else if ((slip = find_slip(reader, &at))) {
        fail(reader, at, slip);
    } else if (parser->context) {
        fail(reader, at, format(reader->arena, "%s, %s", problem, parser->context));
    } else {
        fail(reader, at, problem);
    }
}

static const char *keep(Reader *reader, const yaml_char_t *string)
{
    return string ? string_copy(reader->arena, (const char *)string) : NULL;
}

static void count(Reader *reader, size_t weight, Position at)
{
    reader->weight += weight;
    if (reader->weight > POLICY_MOST_VALUES)
        fail(reader, at,
             format(reader->arena, "more than %d values, counting what aliases expand to",
                    POLICY_MOST_VALUES));
}

/* Anchors take effect here, once their node is whole, so no node can hold itself. */
static void attach(Reader *reader, const Node *node, const char *anchor)
{
    if (anchor)
        map_put(reader->arena, &reader->anchors, anchor, node);
    if (reader->depth == 0) {
        reader->document.root = node;
        return;
    }
    Node *parent = reader->open[reader->depth - 1];
    list_add(reader->arena, &parent->children, node);
    parent->weight += node->weight;
}

static Node *new_node(Reader *reader, NodeKind kind, Position at)
{
    Node *node = ARENA_NEW(reader->arena, Node);
    if (node)
        *node = (Node){.kind = kind, .at = at, .weight = 1};
    else
        fail(reader, at, "out of memory");
    count(reader, 1, at);
    return reader->document.error ? NULL : node;
}

static void take_word(Reader *reader, const yaml_event_t *event, Position at)
{
    const char *word = keep(reader, event->data.scalar.value);
    bool is_null = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                   (!*word || equal(word, "~") || equal_ignoring_case(word, "null"));
    Node *node = new_node(reader, is_null ? NODE_EMPTY : NODE_WORD, at);
    if (node && strlen(word) != event->data.scalar.length) {
        fail(reader, at, "a value holds a NUL character");
    } else if (node) {
        node->word = word;
        attach(reader, node, keep(reader, event->data.scalar.anchor));
    }
}

static void take_alias(Reader *reader, const char *name, Position at)
{
    const Node *node = map_get(&reader->anchors, name);
    if (!node) {
        fail(reader, at, format(reader->arena, "no anchor &%s comes before this alias", name));
        return;
    }
    attach(reader, node, NULL);
    count(reader, node->weight, at);
}

static void open_node(Reader *reader, NodeKind kind, const yaml_char_t *anchor, Position at)
{
    if (reader->depth == POLICY_DEEPEST) {
        fail(reader, at, format(reader->arena, "nested more than %d deep", POLICY_DEEPEST));
        return;
    }
    reader->open_anchors[reader->depth] = keep(reader, anchor);
    reader->open[reader->depth++] = new_node(reader, kind, at);
}

static void take_event(Reader *reader, const yaml_event_t *event)
{
    Position at = position_of(event->start_mark);
    switch (event->type) {
    case YAML_DOCUMENT_START_EVENT:
        if (reader->documents++)
            fail(reader, at, "a second YAML document starts here; a policy is one document");
        break;
    case YAML_SCALAR_EVENT:
        take_word(reader, event, at);
        break;
    case YAML_ALIAS_EVENT:
        take_alias(reader, (const char *)event->data.alias.anchor, at);
        break;
    case YAML_SEQUENCE_START_EVENT:
        open_node(reader, NODE_LIST, event->data.sequence_start.anchor, at);
        break;
    case YAML_MAPPING_START_EVENT:
        open_node(reader, NODE_MAP, event->data.mapping_start.anchor, at);
        break;
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        if (reader->depth > 0 && reader->open[--reader->depth])
            attach(reader, reader->open[reader->depth], reader->open_anchors[reader->depth]);
        break;
    default:
        break;
    }
}

Document document_read(Arena *arena, const Text *content)
{
    Reader reader = {.arena = arena, .content = content};
    if (content->length > POLICY_LARGEST) {
        fail(&reader, (Position){1, 1},
             format(arena, "the file is larger than %d KiB", POLICY_LARGEST / 1024));
        return reader.document;
    }
    if (!yaml_parser_initialize(&reader.parser)) {
        fail(&reader, (Position){1, 1}, "out of memory");
        return reader.document;
    }
    const char *bytes = text_string(content);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)bytes, content->length);
    /* libyaml knows UTF-16 only by its byte-order mark. */
    if (content->length >= 2 && !bytes[0] != !bytes[1])
        yaml_parser_set_encoding(&reader.parser,
                                 bytes[0] ? YAML_UTF16LE_ENCODING : YAML_UTF16BE_ENCODING);

    for (bool ended = false; !ended && !reader.document.error;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&reader.parser, &event)) {
            fail_as_parser_did(&reader);
            break;
        }
        ended = event.type == YAML_STREAM_END_EVENT;
        take_event(&reader, &event);
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&reader.parser);
    return reader.document;
}
