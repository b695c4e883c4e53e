#include "base/spelling.h"

#include <string.h>

#include "base/text.h"

enum {
    LONGEST_WORD = 40
};

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned char edits[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i && j) {
                best = edits[i - 1][j - 1] + (size_t)(to_lower(a[i - 1]) != to_lower(b[j - 1]));
                best = least(best, least(edits[i - 1][j], edits[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = least(best, edits[i - 2][j - 2] + 1U);
            edits[i][j] = (unsigned char)best;
        }
    }
    return edits[a_length][b_length];
}

const char *nearest_word(const char *word, const List *words)
{
    size_t length = strlen(word);
    size_t best = 2 + length / 3;
    const char *nearest = NULL;
    FOR_EACH (const char, other, words) {
        size_t other_length = strlen(other);
        if (length > LONGEST_WORD || other_length > LONGEST_WORD)
            continue;
        size_t edits = distance(word, length, other, other_length);
        if (edits < best) {
            best = edits;
            nearest = other;
        }
    }
    return nearest;
}
