/* Requests and tasks over time, as the facts of common/request_facts.h tell them: who awaited whom,
 * and what each thread worked for. Tasks and requests go by their numbers here; 0 is none. */
#ifndef TOOLS_MERGE_REQUESTS_TASK_GRAPH_H
#define TOOLS_MERGE_REQUESTS_TASK_GRAPH_H

#include "common/request_facts.h"
#include "tools/merge/requests/watch_cycles.h"

enum {
    LONGEST_CHAIN = 256 /* of tasks; a longer one counts as cut */
};

struct async_task {
    uint64_t created, ended; /* 0 where that was not seen */
    uint64_t awaited_since;
    uint32_t name;    /* of its async method, as a string of the profile */
    uint32_t awaiter; /* the first, at whatever time */
    uint32_t starter; /* the task that called or scheduled it */
    uint8_t kind;     /* enum task_kind */
    bool has_run;
    bool is_outermost;    /* nothing async called it, or a thread waited for it */
    bool serves_requests; /* they begin or end in it */
    bool is_iterator;
    bool is_of_unseen_request; /* which began before the attach, or in a gap */

    /* While facts are replayed. */
    bool is_listed; /* among the suspended */
    uint32_t method, next_orphan, resumptions, request, awaited, thread;
    uint64_t suspended, ready;
};

struct served_request {
    struct profile_request row; /* `duration` is 0 unless it was seen to end */
    uint64_t endpoint;          /* its key */
    uint64_t cut;               /* when the end of a burst hid the rest of it, or 0 */
    uint32_t trace_id, span_id;
    float weight; /* see request_weights.h */
    uint16_t request_class;
    bool was_matched;
};

/* From `ready` on it lacked only a thread. */
struct task_wait {
    uint64_t start, ready, end;
    uint32_t task, awaited, request, thread;
    float weight;
    bool is_cut; /* by the end of a burst */
};

/* What a thread does from this time on. */
struct moment {
    uint64_t time;
    uint32_t task, request;
};

/* A thread's synchronous wait for a task. */
struct block {
    uint64_t start, end;
    uint32_t request;
};

struct thread_history {
    VECTOR(struct moment) moments;
    VECTOR(struct block) blocks;
};

struct task_graph {
    struct profile *profile;
    VECTOR(struct async_task) tasks;
    VECTOR(struct served_request) requests;
    VECTOR(struct task_wait) waits;
    VECTOR(struct thread_history) threads; /* by their numbers in the profile */
    struct word_map endpoint_names;        /* strings of the profile, by key */
    struct word_map is_watched;            /* by the number of a process */
    VECTOR(struct watch_cycles) cycles;    /* by the same */
    double unweighed_requests;             /* that were counted, but for which no burst stands */
    size_t losses;
};

void task_graph_init(struct task_graph *graph, struct profile *profile);
void task_graph_free(struct task_graph *graph);

struct moment task_graph_moment(const struct task_graph *graph, uint32_t thread, uint64_t time);

/* Those of the thread's process. */
static inline struct watch_cycles *task_graph_cycles(const struct task_graph *graph,
                                                     uint32_t thread)
{
    return &graph->cycles.items[graph->profile->threads.items[thread].process];
}

/* Whether the thread's process was not watched at that time. */
bool task_graph_rests(const struct task_graph *graph, uint32_t thread, uint64_t time);

/* Whether it, or a task that it works for, is part of a request whose start was not seen. */
bool task_graph_lacks_request(const struct task_graph *graph, uint32_t task);

/* Whether it runs code of its own, and so has waits of its own. */
static inline bool task_has_code(const struct async_task *task)
{
    return task->has_run || task->name || task->kind == TASK_DELEGATE;
}

#endif
