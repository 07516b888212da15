/* Reads an EventSource's event into named fields, by the metadata that EventPipe gives with it. */
#ifndef MANAGED_EVENT_PAYLOAD_H
#define MANAGED_EVENT_PAYLOAD_H

#include "agent/include/jitagent_events.h"

/* The fields are "provider", "name" and id, and then the event's own. Members of a nested object
 * are called "outer.inner", and an array is text. A payload that does not fit its metadata is one
 * field, "payload", in hex. What `storage` has no room for ends in "...". */
struct event_payload {
    struct jitagent_field fields[JITAGENT_MAX_EVENT_FIELDS];
    uint32_t count;
    size_t used;
    char storage[16384];
};

/* The provider's name is borrowed. */
void event_payload_read(struct event_payload *read, const struct jitagent_raw_event *event);

#endif
