/* How a recorder's coming and going changes the outputs and the events. These take the lock. */
#ifndef AGENT_VISITS_H
#define AGENT_VISITS_H

#include "agent/config.h"

/* Returns how many recorders there are now, or 0 if it was refused. With `may_be_first` the first
 * one is only noted, because the runtime's plugin has yet to start. */
unsigned visit_begin(const struct config *wishes, bool may_be_first);

/* Returns true if it was the last. With `may_be_last` that one's log stays for the plugin to end.
 */
bool visit_end(uint64_t recorder, bool may_be_last);

#endif
