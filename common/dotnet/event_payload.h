/* Reads an EventSource's event into named fields, by the metadata that EventPipe gives with it. */
#ifndef COMMON_DOTNET_EVENT_PAYLOAD_H
#define COMMON_DOTNET_EVENT_PAYLOAD_H

#include "agent/include/jitagent_events.h"
#include "common/cursor.h"

enum type_code {
    TYPE_OBJECT = 1,
    TYPE_BOOLEAN = 3,
    TYPE_CHAR = 4,
    TYPE_INT8 = 5, /* up to TYPE_UINT64: signed and unsigned in turn, at rising widths */
    TYPE_UINT64 = 12,
    TYPE_SINGLE = 13,
    TYPE_DOUBLE = 14,
    TYPE_DECIMAL = 15, /* written as a double */
    TYPE_DATE = 16,
    TYPE_GUID = 17,
    TYPE_STRING = 18,
    TYPE_ARRAY = 19,
};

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

/* For a runtime that has values and no payload. They are laid out as in one, a Boolean as a byte,
 * and `code` is neither TYPE_OBJECT nor TYPE_ARRAY. The provider's name is borrowed. */
void event_payload_begin(struct event_payload *payload, const char *provider, const char *name,
                         uint32_t id);
void event_payload_add(struct event_payload *payload, const char *name, enum type_code code,
                       struct cursor value);
void event_payload_add_array(struct event_payload *payload, const char *name, enum type_code code,
                             struct cursor values);

#endif
