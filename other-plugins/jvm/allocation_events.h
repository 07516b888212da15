/* The groups `alloc` and `heap`, from JVMTI's sampled allocations, which JDK 11 brought. */
#ifndef OTHER_PLUGINS_JVM_ALLOCATION_EVENTS_H
#define OTHER_PLUGINS_JVM_ALLOCATION_EVENTS_H

#include <jni.h>

/* Turns on those of the two that are in `groups`, and the others off. The JVM has started, and
 * knows the calling thread. */
void allocation_events_turn(JavaVM *machine, unsigned groups);

#endif
