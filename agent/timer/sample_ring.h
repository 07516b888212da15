/* The ring for this process's samples, which hold its registers and stacks. Only `record` maps it
 * too, and no child inherits it. It is made for the first sample, so that a short program costs
 * nothing and one that has changed its user needs no rights. All of this is async-signal-safe. */
#ifndef AGENT_TIMER_SAMPLE_RING_H
#define AGENT_TIMER_SAMPLE_RING_H

#include "agent/timer/session.h"

/* NULL if it cannot be had now. */
struct timer_ring *sample_ring_get(struct session *session);

/* `record` has the segment removed once it has mapped it. This does so in its place. */
void sample_ring_abandon(void);

/* When no thread uses it any more. */
void sample_ring_unmap(void);

/* The three handlers for pthread_atfork. */
void sample_ring_before_fork(void);
void sample_ring_after_fork(void);
void sample_ring_forget(void);

#endif
