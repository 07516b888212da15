/* The plugin's own short-lived threads. */
#ifndef CORECLR_PLUGIN_THREADS_H
#define CORECLR_PLUGIN_THREADS_H

#include <pthread.h>
#include <time.h>

/* Starting or stopping events runs managed code, and after that the runtime refuses the thread most
 * answers outside a callback. It refuses none to a thread that it has never seen. */
static inline void run_on_new_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, argument) == 0)
        pthread_join(thread, NULL);
    else
        work(argument);
}

static inline struct timespec deadline_after(int seconds)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += seconds;
    return deadline;
}

#endif
