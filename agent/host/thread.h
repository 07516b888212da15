/* Threads of the agent's own. */
#ifndef AGENT_HOST_THREAD_H
#define AGENT_HOST_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* Nobody joins it, and it takes none of the host's signals. */
static inline bool thread_start(void *(*run)(void *))
{
    __typeof__(pthread_create) *volatile create = pthread_create; /* see old_glibc.h */
    if (!create)
        return false;
    sigset_t all;
    sigset_t before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool is_started = create(&thread, NULL, run, NULL) == 0;
    if (is_started)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_started;
}

#endif
