/* Keeps a user's text as text in JSON, on a terminal and in a shell script. */
#pragma once

#include "base/arena.h"
#include "base/text.h"

/* A JSON string with its quotes, or null. Bytes that are not UTF-8 become U+FFFD. */
void text_add_json(Text *text, const char *string);

/* For a terminal: control characters, overrides of direction and what is not UTF-8 become \xNN. */
const char *printable(Arena *arena, const char *string);

/* One word for a POSIX shell, quoted only if it needs to be. */
const char *shell_word(Arena *arena, const char *string);

/* Whether it is UTF-8 with no control characters. */
bool is_line_of_text(const char *string);
