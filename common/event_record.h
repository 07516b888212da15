/* Reads the runtime event in a record of a code log. It allocates nothing. */
#ifndef COMMON_EVENT_RECORD_H
#define COMMON_EVENT_RECORD_H

#include "agent/include/jitagent_events.h"
#include "common/code_record.h"

/* `event` points at `fields`, and those and its frames into the log. */
struct event_record {
    struct jitagent_event event;
    struct jitagent_field fields[JITAGENT_MAX_EVENT_FIELDS];
};

/* `record` is of JITAGENT_LOG_EVENT. False if it is malformed. Its type may be a later writer's. */
bool event_record_read(struct event_record *read, const struct code_record *record);

#endif
