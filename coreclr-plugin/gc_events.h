/* Reads the runtime's events about garbage collections and the pauses for them. These events leave
 * background collections on, which the profiler's GC callbacks would not. */
#ifndef CORECLR_PLUGIN_GC_EVENTS_H
#define CORECLR_PLUGIN_GC_EVENTS_H

#include "common/cursor.h"

/* Ignores other events. */
void gc_events_take(uint32_t id, struct cursor payload);

#endif
