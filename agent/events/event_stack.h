/* The stack of a runtime event. */
#ifndef AGENT_EVENTS_EVENT_STACK_H
#define AGENT_EVENTS_EVENT_STACK_H

#include "agent/include/jitagent_events.h"
#include "common/basics.h"

#include <stdbool.h>

/* Return addresses, innermost first. */
struct event_stack {
    uint32_t count;
    bool is_cut;
    bool is_of_a_wait; /* it begins with the caller of the lock's own methods */
    uint64_t frames[JITAGENT_MAX_EVENT_FRAMES];
};

/* False once the stack is full. */
static inline bool event_stack_add(struct event_stack *stack, uint64_t return_address)
{
    bool fits = stack->count < COUNT_OF(stack->frames);
    if (fits)
        stack->frames[stack->count++] = return_address;
    stack->is_cut |= !fits;
    return fits;
}

#endif
