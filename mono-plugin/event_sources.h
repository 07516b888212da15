/* The program's EventSources. Mono's class library writes no event, so the calls of a source's
 * event methods are watched instead. */
#ifndef MONO_PLUGIN_EVENT_SOURCES_H
#define MONO_PLUGIN_EVENT_SOURCES_H

#include <mono/metadata/profiler.h>
#include <stdbool.h>

bool method_writes_event(MonoMethod *method);
void event_sources_log(MonoMethod *method, const MonoProfilerCallContext *context);

#endif
