/* Samples Mono's allocations. Its hook fires for every object, and it can be had only if it was
 * asked for before the runtime started. */
#ifndef MONO_PLUGIN_ALLOCATION_EVENTS_H
#define MONO_PLUGIN_ALLOCATION_EVENTS_H

#include <mono/metadata/profiler.h>
#include <stdbool.h>

void allocation_events_subscribe(MonoProfilerHandle handle, bool is_wanted);

#endif
