/* Turns Mono's code and image events into calls of jitagent.h. */
#ifndef MONO_PLUGIN_CODE_EVENTS_H
#define MONO_PLUGIN_CODE_EVENTS_H

#include <mono/metadata/profiler.h>

void code_events_subscribe(MonoProfilerHandle handle);

#endif
