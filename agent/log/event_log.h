/* Writes runtime events into the log, but only a sample of a flood. */
#ifndef AGENT_LOG_EVENT_LOG_H
#define AGENT_LOG_EVENT_LOG_H

#include "agent/include/jitagent_events.h"

#include <stdbool.h>

/* These three take no lock. The weight is that of the event which this thread was last admitted. */
bool event_log_admit(enum jitagent_event_type type, uint64_t kind);
uint32_t event_log_take_weight(enum jitagent_event_type type);
void event_log_count_drop(const struct jitagent_event *event);

/* For the rest the caller holds the agent's lock. */
int event_log_write(const struct jitagent_event *event);

void event_log_note_groups(unsigned groups_on);

/* Stores the drops that were counted since the last time in the log's header. */
void event_log_store_drops(void);

/* For a new log, which in a fork child must not count what the parent dropped. */
void event_log_forget_drops(void);

#endif
