/* A thread that takes up a log which was removed, emptied or stopped while the host compiles
 * nothing, so that no record comes to notice it.
 *
 * It runs only beside several threads of the host's. Being single-threaded matters to a program:
 * it may enter a user namespace, and CPython warns of a fork otherwise. */
#ifndef AGENT_LOG_KEEPER_H
#define AGENT_LOG_KEEPER_H

#include <stdbool.h>

/* For each new log, under the agent's lock. A fork child has no keeper yet. */
void keeper_reset(bool is_wanted);

/* For each piece of code, without the lock, since making a thread calls the host's malloc. */
void keeper_start_if_due(void);

#endif
