/* Turns what EventPipe delivers, and the runtime's callbacks, into calls of jitagent_events.h. All
 * run on the thread that the event is about. */
#ifndef CORECLR_PLUGIN_RUNTIME_EVENTS_H
#define CORECLR_PLUGIN_RUNTIME_EVENTS_H

#include "agent/include/jitagent_events.h"

#include <stdbool.h>

/* Any event of any session. It fills in the provider's name. */
void runtime_events_take(uintptr_t provider, struct jitagent_raw_event *event);

/* Whether events also go to the agent as they are. */
void runtime_events_pass_on(bool is_wanted);

/* The class of the exception whose event comes next on this thread. */
void runtime_events_expect_throw(uintptr_t type);

void runtime_events_assembly(enum jitagent_event_type type, uintptr_t module);
void runtime_events_thread(enum jitagent_event_type type, uint32_t tid);

#endif
