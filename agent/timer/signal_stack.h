/* Where the signal of a sample lands. The stack in use may be a coroutine's with no room to spare,
 * so each thread always has an alternate stack: the program's if it has set a fit one, and
 * otherwise one of ours, of which the program is not told. All but `signal_stack_prepare` is
 * async-signal-safe and is for the calling thread. */
#ifndef AGENT_TIMER_SIGNAL_STACK_H
#define AGENT_TIMER_SIGNAL_STACK_H

#include "agent/timer/threads.h"

#include <ucontext.h>

enum {
    ROOM_FOR_A_SIGNAL = 8 << 10,
    ROOM_FOR_NESTED_SIGNALS = 32 << 10,
};

/* Maps the stack of an entry, which keeps it for later threads. */
bool signal_stack_prepare(struct sampled_thread *thread);

bool signal_stack_begin(struct sampled_thread *thread);
void signal_stack_end(struct sampled_thread *thread);

/* sigaltstack, as the program is to see it. */
int signal_stack_change(struct sampled_thread *thread, const stack_t *stack, stack_t *old);

/* How much is left of the alternate stack; SIZE_MAX if the thread is not on it. */
size_t signal_stack_room(void);

/* For a handler that has moved to another stack and may yet return to its frames on the alternate
 * one, as CoreCLR's does for a fault. The program's stack and ours change places. */
void signal_stack_spare_frames(struct sampled_thread *thread);

/* Once in a thread's life, if the handler with this context runs on a small stack of the
 * program's: makes ours the alternate stack from its return on. */
bool signal_stack_leave_small(struct sampled_thread *thread, ucontext_t *context);

#endif
