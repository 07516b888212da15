/* Events of the units that the kernel describes in /sys/bus/event_source/devices, written
 * UNIT/NAME/ or UNIT/TERM=VALUE,.../ as for perf. They cover CPUs that are newer than libpfm4. */
#ifndef TOOLS_PERF_EVENTS_UNITS_H
#define TOOLS_PERF_EVENTS_UNITS_H

#include "tools/perf_events/definition.h"

/* After a failure `*reason` has a text to free. It may be NULL. */
bool unit_event_find(const char *name, struct event *event, char **reason);

/* Those that have a name, of the kind "unit". */
void unit_events_each(event_visitor *visit, void *context);

#endif
