/* What the library does in LD_PRELOAD: it gives a timer to the main thread, to each thread that the
 * program creates and to each fork child. It makes no thread and keeps no descriptor. The kernel
 * deletes the timers on exec, and the next program loads the library anew. */
#ifndef AGENT_TIMER_PRELOAD_H
#define AGENT_TIMER_PRELOAD_H

#include "agent/timer/threads.h"

#include <pthread.h>

struct routine {
    void *(*function)(void *);
    void *argument;
};

/* For a thread that is about to be created. NULL if it is to run without a timer. */
struct sampled_thread *prepare_thread(struct routine routine, const pthread_attr_t *attributes);

/* What such a thread starts with, for pthread_create and for thrd_create. */
void *run_thread(void *thread);
int run_standard_thread(void *thread);

#endif
