/* Follows the objects that the runtime's allocation ticks name, with the weak handles of
 * ICorProfilerInfo13. The profiler's GC callbacks would turn background collections off. */
#ifndef CORECLR_PLUGIN_HEAP_EVENTS_H
#define CORECLR_PLUGIN_HEAP_EVENTS_H

#include "common/cursor.h"

#include <stdbool.h>

void heap_events_turn(bool is_wanted);

/* Takes the starts and ends of collections and the unloads of methods, and ignores other events. */
void heap_events_take(uint32_t id, struct cursor payload);

#endif
