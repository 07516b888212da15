/* What the replay of facts knows at one moment. */
#ifndef TOOLS_MERGE_REQUESTS_REPLAY_STATE_H
#define TOOLS_MERGE_REQUESTS_REPLAY_STATE_H

#include "tools/merge/requests/task_graph.h"

/* One stretch of a task on a thread. They nest, since the end of a task may resume its awaiter. */
struct run {
    uint32_t task; /* 0 in the thread's outermost */
    uint32_t request;
    uint32_t resumption; /* the task's count of them, as this one began */
    uint32_t serial;
};

struct replayed_thread {
    VECTOR(struct run) runs; /* never empty */
    uint32_t just_created;   /* by its latest fact */
    uint32_t last_delegate, caller_of_delegate;
    uint32_t blocked_on;
};

struct fact_replay {
    struct task_graph *graph;
    struct word_map tasks;   /* by id */
    struct word_map orphans; /* tasks whose caller has no task yet, by run and caller */
    struct replayed_thread *threads;
    uint32_t serials;
    uint64_t last_loss;
    size_t first_uncut_request;
    VECTOR(uint32_t) suspended; /* the tasks that have waited since the last rest */

    /* Of the current fact. */
    uint64_t time;
    uint32_t thread_number;
    struct replayed_thread *thread;
};

static inline struct run *current_run(const struct fact_replay *replay)
{
    return &replay->thread->runs.items[replay->thread->runs.count - 1];
}

/* 0 once it has ended, or once a fact about it may have been lost. */
static inline uint32_t request_if_live(const struct fact_replay *replay, uint32_t number)
{
    const struct profile_request *row = &replay->graph->requests.items[number].row;
    return !row->duration && row->start >= replay->last_loss ? number : 0;
}

static inline uint32_t current_request(const struct fact_replay *replay)
{
    return request_if_live(replay, current_run(replay)->request);
}

#endif
