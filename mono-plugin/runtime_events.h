/* Turns Mono's profiler events, other than those about code, into calls of jitagent_events.h. A
 * group that is off has no callback. */
#ifndef MONO_PLUGIN_RUNTIME_EVENTS_H
#define MONO_PLUGIN_RUNTIME_EVENTS_H

#include <mono/metadata/profiler.h>

/* Call it before Mono starts, and again whenever the agent's options may have changed. */
void runtime_events_subscribe(MonoProfilerHandle handle);

#endif
