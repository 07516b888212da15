/* The payload of an EventSource event as one text, since a tracepoint has fixed fields. */
#ifndef AGENT_LTTNG_PAYLOAD_H
#define AGENT_LTTNG_PAYLOAD_H

#include "agent/include/jitagent_events.h"

#include <stdlib.h>

/* A JSON object of the program's own fields, to be freed; NULL when memory runs out. */
char *payload_as_json(const struct jitagent_event *event);

#endif
