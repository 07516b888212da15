#include "tools/base/spelling.h"

#include "common/text.h"
#include "tools/base/memory.h"

#include <ctype.h>

enum {
    LONGEST_WORD = 128
};

size_t edit_distance(const char *a, const char *b)
{
    size_t length = strnlen(b, LONGEST_WORD);
    size_t row[LONGEST_WORD + 1];
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (*a != b[j - 1]);
            diagonal = row[j];
            row[j] = SMALLER(replaced, SMALLER(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

/* Case and the choice between '-' and '_' are what people misremember most. */
static void fold(char folded[LONGEST_WORD + 1], const char *word)
{
    size_t length = strnlen(word, LONGEST_WORD);
    for (size_t i = 0; i < length; i++)
        folded[i] = (char)(word[i] == '-' ? '_' : tolower((unsigned char)word[i]));
    folded[length] = '\0';
}

static void forget(struct suggestions *suggestions)
{
    while (suggestions->count)
        free(suggestions->best[--suggestions->count]);
}

void suggestions_offer(struct suggestions *suggestions, const char *spelling, const char *candidate)
{
    char word[LONGEST_WORD + 1] = "";
    char other[LONGEST_WORD + 1] = "";
    fold(word, suggestions->word);
    fold(other, spelling);
    size_t length = strlen(word);
    size_t too_far = SMALLER(length, 3 + length / 8);
    size_t distance = edit_distance(word, other);
    /* A part of a longer name is a worse match than any slip, but better than none. */
    if (distance >= too_far && (length < 3 || !strstr(other, word)))
        return;
    distance = SMALLER(distance, too_far);
    if (suggestions->count && distance > suggestions->distance)
        return;
    if (distance < suggestions->distance)
        forget(suggestions);
    suggestions->distance = distance;
    for (size_t i = 0; i < suggestions->count; i++) {
        if (strcmp(suggestions->best[i], candidate) == 0)
            return;
    }
    if (suggestions->count < MOST_SUGGESTIONS)
        suggestions->best[suggestions->count++] = copy_string(candidate);
}

char *suggestions_finish(struct suggestions *suggestions, const char *otherwise)
{
    char buffer[1024];
    struct text text = text_over(buffer, sizeof buffer);
    for (size_t i = 0; i < suggestions->count; i++) {
        text_add(&text, i == 0 ? "; did you mean " : i + 1 < suggestions->count ? ", " : " or ");
        text_add(&text, suggestions->best[i]);
    }
    text_add(&text, suggestions->count ? "?" : otherwise);
    forget(suggestions);
    return copy_string(buffer);
}
