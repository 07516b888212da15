/* Mono's garbage collections.
 *
 * Mono gives no reason for one, and no stack can be taken while it holds the collector's lock. So
 * the calls of GC.Collect are watched, and the stack is taken on the way in. */
#ifndef MONO_PLUGIN_GC_EVENTS_H
#define MONO_PLUGIN_GC_EVENTS_H

#include <mono/metadata/profiler.h>
#include <stdbool.h>

void gc_events_subscribe(MonoProfilerHandle handle, bool is_wanted);

bool method_induces_collection(MonoMethod *method);
void gc_events_begin_induced(void);
void gc_events_end_induced(void);

#endif
