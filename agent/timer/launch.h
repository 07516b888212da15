/* Whether the process was started in a recording, as opposed to attached to. preload.c sets this.
 */
#ifndef AGENT_TIMER_LAUNCH_H
#define AGENT_TIMER_LAUNCH_H

#include "agent/timer/threads.h"

#include <pthread.h>

extern uint64_t launch_token; /* 0 unless it was */
extern pthread_key_t own_entry;

bool was_launched_in_recording(void);

/* The calling thread's entry, if it got one in this way. Async-signal-safe. */
struct sampled_thread *launched_thread(void);

#endif
