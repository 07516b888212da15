/* The signal handler, which copies a thread's registers and stack into the ring.
 *
 * TIMER_SIGNAL is glibc's SIGCANCEL and musl's SIGTIMER. Their sigaction refuses it and their
 * signal sets leave it out, so no program takes it away by accident. glibc itself sends it only to
 * cancel a thread, and sets its handler before the first time. That handler ignores a timer's
 * signal, and ours passes on all others.
 *
 * It runs on the stack in use. With SA_ONSTACK it would overwrite the frames that CoreCLR leaves on
 * the alternate stack while it handles a fault. */
#ifndef TIMER_HANDLER_H
#define TIMER_HANDLER_H

#include <stdbool.h>
#include <stddef.h>

/* Puts the handler in front of the one that is there, unless it is there itself. */
bool handler_install(void);

/* Undoes a mask that was inherited from a program without a C library. */
void handler_unblock(void);

/* How much of a thread's stack a sample may take. */
size_t handler_stack_need(void);

#endif
