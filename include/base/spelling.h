/* "Did you mean": edit distance, where swapping two neighbours is one edit. */
#pragma once

#include "base/list.h"

/* The word that a misspelt one is nearest to, or NULL if none is near. */
const char *nearest_word(const char *word, const List *words);
