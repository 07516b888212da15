/* The ring for this process's samples, which hold its registers and stacks. Only `record` maps it
 * too, and no child inherits it. It is made for the first sample, so that a short program costs
 * nothing and one that has changed its user needs no rights. All of this is async-signal-safe. */
#ifndef AGENT_TIMER_SAMPLE_RING_H
#define AGENT_TIMER_SAMPLE_RING_H

#include "agent/timer/shared_ring.h"

#include <sys/types.h>

/* Threads may call this at once, and the first to finish wins. Returns the segment, or -1. */
int sample_ring_make(const struct timer_settings *settings, pid_t pid);

/* NULL until it is made. */
struct timer_ring *sample_ring_mapped(void);

/* `record` has the segment removed once it has mapped it. This does so in its place. */
void sample_ring_abandon(void);

/* When no thread uses it any more. */
void sample_ring_unmap(void);

/* The three handlers for pthread_atfork. */
void sample_ring_before_fork(void);
void sample_ring_after_fork(void);
void sample_ring_forget(void);

#endif
