/* The events of this CPU model by the names in its maker's manual, which libpfm4 knows. */
#ifndef TOOLS_PERF_EVENTS_CPU_EVENTS_H
#define TOOLS_PERF_EVENTS_CPU_EVENTS_H

#include "tools/perf_events/definition.h"

/* If the event exists but the rest of the name is wrong, `*reason` gets a text to free. It may be
 * NULL. */
bool cpu_event_find(const char *name, struct event *event, char **reason);

/* Each as NAME or NAME:MASK, of the kind "cpu". */
void cpu_events_each(event_visitor *visit, void *context);

#endif
