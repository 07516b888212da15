/* `add_own_frames` for Mono. */
#ifndef MONO_PLUGIN_STACK_H
#define MONO_PLUGIN_STACK_H

#include <stdbool.h>

/* Mono's walker works only between the runtime's start and its shutdown. It takes Mono's locks, so
 * it must not be used during a collection either. */
void stack_allow_walks(bool is_allowed);

#endif
