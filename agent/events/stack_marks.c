#include "agent/events/stack_marks.h"

#include <stdlib.h>
#include <string.h>

static bool cover_frames(struct stack_marks marks, const struct jitagent_event *event)
{
    /* Frames come in the order of their marks, so each search goes on from the last. */
    size_t at = 0;
    for (uint32_t i = 0; i < event->frame_count; i++) {
        size_t tries = 0;
        for (; tries < marks.count && marks.items[at].word != event->frames[i]; tries++)
            at = (at + 1) % marks.count;
        if (tries == marks.count)
            return false;
    }
    return true;
}

static bool is_frame(uint64_t word, const struct jitagent_event *event)
{
    for (uint32_t i = 0; i < event->frame_count; i++) {
        if (event->frames[i] == word)
            return true;
    }
    return false;
}

static size_t bucket_of(uint64_t word)
{
    return word * UINT64_C(0x9e3779b97f4a7c15) >> 53;
}

void stack_marks_find(struct stack_marks *marks, const uint64_t *words, size_t word_count,
                      const struct jitagent_event *event)
{
    bool may_be_frame[1 << 11] = {0};
    for (uint32_t i = 0; i < event->frame_count; i++)
        may_be_frame[bucket_of(event->frames[i])] = true;
    marks->count = 0;
    for (size_t i = 0; i < word_count && marks->count < MOST_STACK_MARKS; i++) {
        if (may_be_frame[bucket_of(words[i])] && is_frame(words[i], event))
            marks->items[marks->count++] = (struct stack_mark){i, words[i]};
    }
    if (marks->count == MOST_STACK_MARKS || !cover_frames(*marks, event))
        marks->count = 0;
}

bool stack_marks_hold(struct stack_marks marks, const uint64_t *words)
{
    for (size_t i = 0; i < marks.count; i++) {
        if (words[marks.items[i].index] != marks.items[i].word)
            return false;
    }
    return true;
}

bool stack_marks_keep_shared(struct stack_marks *marks, struct stack_marks other,
                             const struct jitagent_event *event)
{
    struct stack_marks shared = {malloc(other.count * sizeof *shared.items), 0};
    size_t at = 0;
    for (size_t i = 0; shared.items && i < marks->count; i++) {
        struct stack_mark mark = marks->items[i];
        while (at < other.count && other.items[at].index < mark.index)
            at++;
        if (at < other.count && memcmp(&other.items[at], &mark, sizeof mark) == 0)
            shared.items[shared.count++] = mark;
    }
    bool is_enough = shared.count && cover_frames(shared, event);
    if (is_enough) {
        memcpy(marks->items, shared.items, shared.count * sizeof *shared.items);
        marks->count = shared.count;
    }
    free(shared.items);
    return is_enough;
}
