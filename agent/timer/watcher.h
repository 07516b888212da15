/* Samples a .NET process that the library was loaded into late. There it cannot see threads being
 * created, so a thread of its own looks for them until the recording is over. */
#ifndef AGENT_TIMER_WATCHER_H
#define AGENT_TIMER_WATCHER_H

#include <sys/types.h>

/* `address` is as in TIMER_VARIABLE. The answer is left in the ring. One caller at a time. */
void watcher_start(const char *address);

/* For a managed thread that is starting, which might end before it is found. */
void watcher_add_thread(pid_t tid);

#endif
