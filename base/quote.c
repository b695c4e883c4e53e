#include "base/quote.h"

#include <string.h>

/* Returns the length of the well-formed UTF-8 character here, or 0. */
static size_t read_character(const unsigned char *at, uint32_t *character)
{
    *character = at[0];
    if (at[0] < 0x80)
        return 1;
    if (at[0] < 0xc2 || at[0] > 0xf4)
        return 0;
    size_t length = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    uint32_t code = at[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3fU);
    }
    *character = code;
    bool overlong = code < (length == 4 ? 0x10000U : length == 3 ? 0x800U : 0x80U);
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return overlong || surrogate || code > 0x10ffff ? 0 : length;
}

/* Also what some readers take for the end of a line, or for no character. */
static bool is_control(uint32_t c)
{
    return c < ' ' || (c >= 0x7f && c < 0xa0) || c == 0x2028 || c == 0x2029 || c == 0xfeff ||
           c == 0xfffe || c == 0xffff;
}

/* Overrides of direction would show the rest of a line, such as a hint's command, out of order. */
static bool needs_escape(uint32_t c)
{
    return is_control(c) || (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

bool is_line_of_text(const char *string)
{
    for (const unsigned char *at = (const unsigned char *)string; *at;) {
        uint32_t character;
        size_t length = read_character(at, &character);
        if (!length || is_control(character))
            return false;
        at += length;
    }
    return true;
}

void text_add_json(Text *text, const char *string)
{
    if (!string) {
        text_add(text, "null");
        return;
    }
    text_add(text, "\"");
    for (const unsigned char *at = (const unsigned char *)string; *at;) {
        uint32_t character;
        size_t length = read_character(at, &character);
        if (!length)
            text_add(text, "\\ufffd");
        else if (*at == '"' || *at == '\\')
            text_format(text, "\\%c", *at);
        else if (needs_escape(character))
            text_format(text, "\\u%04x", character);
        else
            text_add_bytes(text, at, length);
        at += length ? length : 1;
    }
    text_add(text, "\"");
}

const char *printable(Arena *arena, const char *string)
{
    Text text = {.arena = arena};
    for (const unsigned char *at = (const unsigned char *)string; *at;) {
        uint32_t character;
        size_t length = read_character(at, &character);
        if (!length || needs_escape(character)) {
            text_format(&text, "\\x%02x", *at++);
        } else {
            text_add_bytes(&text, at, length);
            at += length;
        }
    }
    return text_string(&text);
}

static bool is_plain_in_shell(char c)
{
    return (to_lower(c) >= 'a' && to_lower(c) <= 'z') || is_digit(c) || strchr("_-./:,+@", c);
}

const char *shell_word(Arena *arena, const char *string)
{
    const char *at = string;
    while (*at && is_plain_in_shell(*at))
        at++;
    if (!*at && *string)
        return string;

    Text text = {.arena = arena};
    text_add(&text, "'");
    for (at = string; *at; at++) {
        if (*at == '\'')
            text_add(&text, "'\\''");
        else
            text_add_bytes(&text, at, 1);
    }
    text_add(&text, "'");
    return text_string(&text);
}
