/* Builds logical stacks: the async methods that await, outermost first, then the frames that run,
 * without those that dispatched them. */
#ifndef TOOLS_MERGE_REQUESTS_LOGICAL_STACKS_H
#define TOOLS_MERGE_REQUESTS_LOGICAL_STACKS_H

#include "tools/merge/requests/task_graph.h"

struct logical_stacks {
    const struct task_graph *graph;
    struct word_map frames;       /* of methods that await, by name */
    struct word_map codes;        /* of async methods that were sampled, by name */
    struct word_map shared_codes; /* and of generic ones, by a hash of the bare name */
    VECTOR(uint8_t) roles;        /* enum frame_role, by code */
    VECTOR(uint32_t) thread;      /* the current sample's frames, leaf first */
    VECTOR(uint32_t) path;        /* and the logical ones */
};

void logical_stacks_init(struct logical_stacks *stacks, const struct task_graph *graph);
void logical_stacks_free(struct logical_stacks *stacks);

/* Sets `logical_stack` and `logical_end`. `task` is the one that its thread ran, or 0. */
void logical_stacks_add_to(struct logical_stacks *stacks, struct profile_sample *sample,
                           uint32_t task);

/* Sets `stack` and `end`. False for a server's idle waits, of which each connection has two all the
 * time: those outside requests that are in its own code, or in tasks from before the recording. */
bool logical_stacks_of_wait(struct logical_stacks *stacks, struct profile_sample *sample,
                            const struct task_wait *wait);

#endif
