/* Follows sampled objects with Mono's weak handles. */
#ifndef MONO_PLUGIN_HEAP_EVENTS_H
#define MONO_PLUGIN_HEAP_EVENTS_H

#include <mono/metadata/object.h>
#include <stdbool.h>

void heap_events_turn(bool is_wanted);

/* The calling thread has just allocated `object`, which stands for `bytes`. */
void heap_events_follow(MonoObject *object, uint64_t bytes);

#endif
