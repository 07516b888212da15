/* Names the stack of a runtime event: return addresses, or frames that the runtime has named. */
#ifndef TOOLS_MERGE_JOINS_EVENT_STACKS_H
#define TOOLS_MERGE_JOINS_EVENT_STACKS_H

#include "agent/include/jitagent_events.h"
#include "tools/merge/joins/merger.h"

/* Set the merger, and zero the rest. */
struct event_stacks {
    struct sample_merger *merger;
    struct word_map leaves;  /* to a frame, by the number of its name */
    struct word_map methods; /* to a code, likewise */
    struct word_map lines;   /* to a frame, by code and line */
};

/* A field that is part of the stack. */
bool field_has_frames(const struct jitagent_event *event, const struct jitagent_field *field);
bool event_has_stack(const struct jitagent_event *event);

/* A frame that is only a name, such as a type's. 0 for an empty name. */
uint32_t event_stacks_leaf(struct event_stacks *stacks, const char *name);

/* The node of the event's stack, with `leaf` inside it unless that is 0. `end` gets an enum
 * stack_end. */
uint32_t event_stacks_add(struct event_stacks *stacks, struct thread *thread,
                          const struct jitagent_event *event, uint32_t leaf, uint8_t *end);

void event_stacks_free(struct event_stacks *stacks);

#endif
