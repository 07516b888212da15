/* A plan's perf events, opened on every CPU and thread of a target, with their rings. */
#ifndef TOOLS_RECORD_PERF_OPEN_EVENTS_H
#define TOOLS_RECORD_PERF_OPEN_EVENTS_H

#include "tools/base/error.h"
#include "tools/base/hash.h"
#include "tools/record/perf/ring.h"
#include "tools/record/perf/sampling_plan.h"

#include <poll.h>

struct open_event {
    int descriptor;
    uint64_t id;
    size_t planned; /* its index in the plan */
};

struct cpu_rings {
    int cpu;
    int owners[RING_KINDS]; /* the descriptor that has each ring, or -1 */
};

struct open_events {
    struct error *error;
    struct sampling_plan *plan;
    VECTOR(struct open_event) all;
    struct word_map planned_of_id; /* plus one */
    VECTOR(struct cpu_rings) cpus;
    struct rings rings;
    VECTOR(struct pollfd) watched; /* a place for the caller's descriptor, then events */
    size_t refused;                /* the planned event that failed last */
};

/* False after an error that gives the cause and its remedy. Close them either way. The plan is
 * borrowed, and loses what the kernel is too old for or the user may not have. */
bool open_events_open(struct open_events *events, struct sampling_plan *plan, struct target target,
                      struct error *error);
void open_events_close(struct open_events *events);

/* Whether they were opened on more than one thread. */
static inline bool open_events_have_several_sets(const struct open_events *events)
{
    return events->all.count > events->cpus.count * events->plan->events.count;
}

/* As `wait` in sampler.h. */
bool open_events_wait(struct open_events *events, int descriptor, int milliseconds);
void open_events_enable(const struct open_events *events, bool is_enabled);

/* All that these rings lost, also what no record has told of yet; 0 before Linux 6.0. */
uint64_t open_events_count_lost(const struct open_events *events, enum ring_kind ring);

#endif
