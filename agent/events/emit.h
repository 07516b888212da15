/* Shorthands for a plugin that tells the agent of a runtime event. */
#ifndef AGENT_EVENTS_EMIT_H
#define AGENT_EVENTS_EMIT_H

#include "agent/events/event_stack.h"
#include "common/event_names.h"

/* Each plugin defines this: it adds the calling thread's frames. */
void add_own_frames(struct event_stack *stack);

/* Empties `stack`. False, with `stack` cut, if the thread's own has no room left for a walk. */
bool event_stack_begin(struct event_stack *stack);

/* Fills in the calling thread's stack. */
void take_stack(struct event_stack *stack);

static inline struct jitagent_field number_field(const char *name, uint64_t number)
{
    return (struct jitagent_field){name, JITAGENT_FIELD_UNSIGNED, .number = number};
}

static inline struct jitagent_field text_field(const char *name, const char *text)
{
    return (struct jitagent_field){name, JITAGENT_FIELD_TEXT, .text = text ? text : ""};
}

/* An instant with these fields, of which there is at least one. */
#define EVENT_OF(event_type, ...)                                                                  \
    ((struct jitagent_event){                                                                      \
        .type = (event_type),                                                                      \
        .fields = (struct jitagent_field[]){__VA_ARGS__},                                          \
        .field_count = COUNT_OF(((struct jitagent_field[]){__VA_ARGS__})),                         \
    })

/* The groups that are on. Whoever sets them is about to turn the runtime's hooks on or off. */
void emit_set_groups(unsigned groups);
bool emit_wants(enum jitagent_event_group group);

/* Whether an event of this type is wanted and admitted. Ask before working out its fields. */
bool emit_admit(enum jitagent_event_type type);
bool emit_admit_kind(enum jitagent_event_type type, uint64_t kind);

/* `stack` may be NULL. */
void emit(struct jitagent_event event, const struct event_stack *stack);
void emit_with_stack(struct jitagent_event event);

/* The calling thread has just waited this long for a lock. */
void emit_lock_wait(uint64_t duration);

#endif
