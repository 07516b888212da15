/* The signal handler, which copies a thread's registers and stack into the ring.
 *
 * TIMER_SIGNAL is glibc's SIGCANCEL and musl's SIGTIMER. Their sigaction refuses it and their
 * signal sets leave it out, so no program takes it away by accident. glibc itself sends it only to
 * cancel a thread, and sets its handler before the first time. That handler ignores a timer's
 * signal, and ours passes on all others.
 *
 * In a process that was launched with the library, it runs on an alternate stack. An attach cannot
 * give the threads one, so there it runs on the stack in use, as the runtime's own signal does. */
#ifndef AGENT_TIMER_HANDLER_H
#define AGENT_TIMER_HANDLER_H

#include <stdbool.h>
#include <stdint.h>

enum {
    TIMER_SIGNAL = 32
};

/* In a mask as the kernel has it. */
static inline uint64_t signal_bit(int number)
{
    return UINT64_C(1) << (number - 1);
}

/* Puts the handler in front of the one that is there, unless it is there itself. `number` is
 * TIMER_SIGNAL or the one other that watcher.c uses. */
bool handler_install(int number);

/* Leaves the handler in place, and has it treat the signals that are not ours in this way. */
void handler_pass_on_to(int number, void (*disposition)(int));

/* Unblocks TIMER_SIGNAL in this thread, which the C library's functions would not do. */
void handler_unblock(void);

#endif
