/* `add_own_frames` for Mono. */
#ifndef MONO_PLUGIN_STACK_H
#define MONO_PLUGIN_STACK_H

#include "agent/events/emit.h"

/* Mono's walker works only between the runtime's start and its shutdown. It takes Mono's locks, so
 * it must not be used during a collection either. */
void stack_allow_walks(bool is_allowed);

/* `take_stack` for the callback of a method's entry. That is called without the record of the
 * transition which the plain walker starts from. */
void take_stack_at_entry(struct event_stack *stack);

#endif
