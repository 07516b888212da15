/* Follows objects on a runtime whose stacks are return addresses.
 *
 * What stays is often a small part of what is allocated, so it takes far more samples than there is
 * time to walk stacks for. But most come from a stack that was walked before, and that is quick to
 * tell: the thread's stack is as deep as then, and has every return address in the same place. Only
 * the other allocations are sampled down to the pace of walks. */
#ifndef AGENT_EVENTS_HEAP_STACKS_H
#define AGENT_EVENTS_HEAP_STACKS_H

#include "common/text.h"

/* An object that the calling thread is allocating. */
struct heap_sample {
    void *object;
    uint64_t bytes; /* that it stands for */
    uintptr_t type;
    void (*name_type)(struct text *name, void *context);
    void *context;
};

void heap_stacks_follow(const struct heap_sample *sample);

#endif
