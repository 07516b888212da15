/* The stack of an allocation. JVMTI gives methods and no addresses, so the frames are logged by
 * name, in the event's "frames" fields. */
#ifndef OTHER_PLUGINS_JVM_EVENT_STACKS_H
#define OTHER_PLUGINS_JVM_EVENT_STACKS_H

#include "agent/include/jitagent_events.h"

#include <jvmti.h>
#include <stdbool.h>

/* Set the first two, and zero the rest. Each step is done once, and is false if it has failed. */
struct java_stack {
    jvmtiEnv *jvmti;
    jclass type;

    /* After the walk. */
    uint64_t key; /* a hash of the type and the frames */
    char *signature;
    jvmtiFrameInfo *frames;
    jint frame_count;

    /* After spelling, which includes the walk. The event has room for two more fields. */
    struct jitagent_event event;
    struct jitagent_field *fields;
};

bool java_stack_walk(struct java_stack *stack);
bool java_stack_spell(struct java_stack *stack);
void java_stack_free(struct java_stack *stack);

static inline uint64_t java_frame_hash(uint64_t hash, jvmtiFrameInfo frame)
{
    hash = (hash ^ hash >> 32 ^ (uintptr_t)frame.method) * UINT64_C(0x9e3779b97f4a7c15);
    return (hash ^ hash >> 32 ^ (uint64_t)frame.location) * UINT64_C(0x9e3779b97f4a7c15);
}

#endif
