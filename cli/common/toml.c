#include "cli/common/toml.h"

#include <string.h>

#include "base/text.h"
#include "host/files.h"

enum {
    DEEPEST_VALUE = 16
};

typedef struct {
    Arena *arena;
    const char *at;
} Reader;

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static void skip(Reader *reader, const char *set)
{
    while (is_one_of(*reader->at, set) || *reader->at == '#')
        reader->at = *reader->at == '#' ? line_end(reader->at) : reader->at + 1;
}

static bool take(Reader *reader, const char *token)
{
    const char *rest = after_prefix(reader->at, token);
    reader->at = rest ? rest : reader->at;
    return rest;
}

/* A string, or else all up to one of the ends. Of escapes, only \" and \\ are understood. */
static const char *read_text(Reader *reader, const char *ends)
{
    static const char quotes[][4] = {"\"\"\"", "'''", "\"", "'"};
    const char *quote = NULL;
    for (size_t i = 0; !quote && i < COUNT_OF(quotes); i++)
        quote = take(reader, quotes[i]) ? quotes[i] : NULL;
    if (quote)
        ends = quote[1] ? "" : "\n";
    Text text = {.arena = reader->arena};
    while (*reader->at && !is_one_of(*reader->at, ends) && !(quote && take(reader, quote))) {
        if (quote && *quote == '"' && *reader->at == '\\' && is_one_of(reader->at[1], "\"\\"))
            reader->at++;
        text_add_bytes(&text, reader->at++, 1);
    }
    return text_string(&text);
}

static Toml *add_item(Reader *reader, Toml *parent, const char *key)
{
    Toml *item = ARENA_NEW(reader->arena, Toml);
    item->key = key;
    list_add(reader->arena, &parent->items, item);
    return item;
}

static Toml *item_of(const Toml *table, const char *key, size_t length)
{
    FOR_EACH (Toml, item, &table->items)
        if (item->key && strncmp(item->key, key, length) == 0 && !item->key[length])
            return item;
    return NULL;
}

/* Reads keys with dots between them, and makes what they name. */
static Toml *read_keys(Reader *reader, Toml *table)
{
    do {
        /* After an array of tables, a key is about the last of them. */
        Toml *last = table->items.count ? table->items.items[table->items.count - 1] : NULL;
        table = last && !last->key ? last : table;
        skip(reader, " \t");
        const char *key = read_text(reader, " \t\r\n.=]}");
        Toml *item = item_of(table, key, strlen(key));
        table = item ? item : add_item(reader, table, key);
        skip(reader, " \t");
    } while (take(reader, "."));
    return table;
}

static void read_value(Reader *reader, Toml *value, int depth)
{
    skip(reader, " \t=");
    bool is_array = *reader->at == '[';
    if (depth == DEEPEST_VALUE || !(take(reader, "[") || take(reader, "{"))) {
        value->text = read_text(reader, " \t\r\n,]}#");
        return;
    }
    value->is_inline = true;
    for (;;) {
        skip(reader, " \t\r\n,");
        if (!*reader->at || take(reader, "]") || take(reader, "}"))
            return;
        read_value(reader, is_array ? add_item(reader, value, NULL) : read_keys(reader, value),
                   depth + 1);
    }
}

const Toml *toml_read(Arena *arena, const char *path)
{
    Reader reader = {arena, without_bom(file_text(arena, path, (size_t)32 << 20))};
    Toml *top = ARENA_NEW(arena, Toml);
    for (Toml *table = top; *reader.at; reader.at = line_end(reader.at)) {
        skip(&reader, " \t\r\n");
        if (take(&reader, "[["))
            table = add_item(&reader, read_keys(&reader, top), NULL);
        else if (take(&reader, "["))
            table = read_keys(&reader, top);
        else if (*reader.at)
            read_value(&reader, read_keys(&reader, table), 0);
    }
    return top;
}

const Toml *toml_find(const Toml *table, const char *keys)
{
    while (table && *keys) {
        const char *dot = strchr(keys, '.');
        size_t length = dot ? (size_t)(dot - keys) : strlen(keys);
        table = item_of(table, keys, length);
        keys += length + (dot != NULL);
    }
    return table;
}

const char *toml_text(const Toml *table, const char *keys)
{
    const Toml *found = toml_find(table, keys);
    return found ? found->text : NULL;
}

const List *toml_items(const Toml *table, const char *keys)
{
    static const List none;
    const Toml *found = toml_find(table, keys);
    return found ? &found->items : &none;
}
