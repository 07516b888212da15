/* The arguments of a call that Mono tells of, as the fields of an EventSource's event. */
#ifndef MONO_PLUGIN_CALL_ARGUMENTS_H
#define MONO_PLUGIN_CALL_ARGUMENTS_H

#include "common/dotnet/event_payload.h"

#include <mono/metadata/profiler.h>

/* Leaves out those of a type that no event can have, and all if `context` does not hold them. */
void call_arguments_add(struct event_payload *payload, MonoMethod *method,
                        const MonoProfilerCallContext *context);

#endif
