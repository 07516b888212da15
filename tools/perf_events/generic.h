/* The events that have one name on every machine: the kernel's software, hardware and cache
 * events, spelt as perf spells them, and our portable names. */
#ifndef TOOLS_PERF_EVENTS_GENERIC_H
#define TOOLS_PERF_EVENTS_GENERIC_H

#include "tools/base/spelling.h"
#include "tools/perf_events/definition.h"

void generic_events_each(event_visitor *visit, void *context);
bool generic_event_find(const char *name, struct event *event);

/* Offers each name to the `struct suggestions` that is its context. */
event_visitor suggest_event;

#endif
