/* The tracepoints DotNETRuntime:* and DotNETRuntimePrivate:*, fed from EventPipe's payloads.
 * Until they are registered the other functions do nothing but pass events through. */
#ifndef AGENT_LTTNG_RUNTIME_EVENTS_H
#define AGENT_LTTNG_RUNTIME_EVENTS_H

#include "agent/include/jitagent_events.h"
#include "common/text.h"

bool runtime_events_register(void);
void runtime_events_take(const struct jitagent_raw_event *event);
void runtime_events_take_event_source(const struct jitagent_event *event);
void runtime_events_demand(unsigned *groups, struct text *providers);

#endif
