/* Replays the facts of one process into the graph.
 *
 * A thread works for the request that began on it, or for that of the task that it runs; a task
 * belongs to the request that its thread had when it was last suspended. */
#ifndef TOOLS_MERGE_REQUESTS_FACT_REPLAY_H
#define TOOLS_MERGE_REQUESTS_FACT_REPLAY_H

#include "tools/merge/requests/task_graph.h"

/* Facts from this time on were lost, of its thread or of any. */
#define FACT_LOSS 0

struct stored_fact {
    uint64_t time;
    uint64_t offset; /* of its data; it rises with each fact */
    uint32_t thread;
    uint16_t type; /* enum request_fact, or FACT_LOSS */
    uint16_t size;
};

struct process_facts {
    VECTOR(struct stored_fact) list;
    VECTOR(uint8_t) data;
};

void facts_add(struct process_facts *facts, uint64_t time, uint32_t thread, unsigned type,
               struct cursor data);

/* Frees the facts. Whatever still waits after the last of them does so until the profile's end. */
void facts_replay(struct process_facts *facts, struct task_graph *graph);

#endif
