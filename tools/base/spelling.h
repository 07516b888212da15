/* What a mistyped word was probably meant to be. */
#ifndef TOOLS_BASE_SPELLING_H
#define TOOLS_BASE_SPELLING_H

#include <stddef.h>

enum {
    MOST_SUGGESTIONS = 4
};

/* Insertions, deletions and replacements; only the first 128 bytes of `b` count. */
size_t edit_distance(const char *a, const char *b);

/* The best of many candidates for `word`. Start with the other members zero. */
struct suggestions {
    const char *word;
    char *best[MOST_SUGGESTIONS];
    size_t distance;
    size_t count;
};

/* Keeps `candidate` if `spelling`, which is it or a part of it, is as near as any so far. */
void suggestions_offer(struct suggestions *suggestions, const char *spelling,
                       const char *candidate);

/* "; did you mean a, b or c?", or else `otherwise`. The caller frees it; the rest is freed. */
char *suggestions_finish(struct suggestions *suggestions, const char *otherwise);

#endif
