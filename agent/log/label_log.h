/* Moves what the threads' rings hold into the log, in batches.
 *
 * While changes are rare, each is written by the call that makes it, so no thread is needed and
 * SIGKILL loses nothing. When they come fast, they are held back and written every few
 * milliseconds. The log says which is the case, so a reader knows how far it can be trusted.
 *
 * The caller holds the agent's lock, except where it says otherwise. */
#ifndef AGENT_LOG_LABEL_LOG_H
#define AGENT_LOG_LABEL_LOG_H

#include "agent/log/label_ring.h"

/* With the log. In a fork child, opening takes every ring from its thread. */
void label_log_open(void);
void label_log_close(void);

/* Needs no lock. It changes when a ring from before is no longer its thread's. */
unsigned label_log_epoch(void);

/* The key's number or -1, which needs no lock; and the same after adding it if there is room. */
int label_log_find_key(const char *key);
int label_log_add_key(const char *key);

/* For the calling thread. NULL without memory; the log then says that its labels are unknown. */
struct label_ring *label_log_new_ring(void);

/* Needs no lock. Ask after adding an entry: unless it is true, the caller has to flush. */
bool label_log_holds_back(void);

/* True if it is time to hold changes back. Somebody then has to call `label_log_tick` regularly,
 * until that returns false, or else `label_log_stop_holding_back`. */
bool label_log_flush(void);
bool label_log_tick(void);
void label_log_stop_holding_back(void);

#endif
