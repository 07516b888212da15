/* Tells a stack that was walked before without walking it: by where its return addresses lie.
 * A stale copy of an address cannot be told from the real one, so every copy is a mark at first. */
#ifndef AGENT_EVENTS_STACK_MARKS_H
#define AGENT_EVENTS_STACK_MARKS_H

#include "agent/include/jitagent_events.h"

#include <stdbool.h>

enum {
    MOST_STACK_MARKS = 2 * JITAGENT_MAX_EVENT_FRAMES
};

/* In the order of their indexes, which count words of a thread's stack. */
struct stack_marks {
    struct stack_mark {
        uint64_t index;
        uint64_t word;
    } * items;
    size_t count;
};

/* Finds the event's frames among `words`. `marks` has room for the most, and gets none unless every
 * frame is found. */
void stack_marks_find(struct stack_marks *marks, const uint64_t *words, size_t word_count,
                      const struct jitagent_event *event);

bool stack_marks_hold(struct stack_marks marks, const uint64_t *words);

/* Both are marks of the event's frames, so those that `other` lacks were stale. False, and nothing
 * changes, if that would leave a frame without one. */
bool stack_marks_keep_shared(struct stack_marks *marks, struct stack_marks other,
                             const struct jitagent_event *event);

#endif
