/* Keeps samples out of those handlers of the program's that they could harm, by standing in front
 * of the functions that set handlers, masks and alternate stacks. */
#ifndef AGENT_TIMER_SIGNAL_CALLS_H
#define AGENT_TIMER_SIGNAL_CALLS_H

#include <signal.h>

/* Catches up with what was set before the library started. `stack` is the alternate one. */
void guard_earlier_handlers(const stack_t *stack);

#endif
