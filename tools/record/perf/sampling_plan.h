/* Turns the sampling options into the perf events to open on each CPU. */
#ifndef TOOLS_RECORD_PERF_SAMPLING_PLAN_H
#define TOOLS_RECORD_PERF_SAMPLING_PLAN_H

#include "tools/base/error.h"
#include "tools/perf_events/event.h"
#include "tools/record/perf/short_copies.h"
#include "tools/record/perf/twins.h"
#include "tools/record/sampler/sampling_options.h"
#include "tools/target/target.h"

/* Each CPU has a ring of each kind in use, so that a flood in one pushes nothing out of another. */
enum ring_kind {
    RING_SAMPLES,
    RING_MAPPINGS, /* and forks, exits and names */
    RING_SWITCHES,
    RING_KINDS,
};

struct planned_event {
    struct event event; /* with complete attributes */
    enum ring_kind ring;
    bool needs_kernel;  /* in user code alone it would never fire */
    const char *filter; /* of a tracepoint, or NULL; it only saves work */
    const int *program; /* the descriptor of eBPF code that chooses among its samples, or NULL */
    const int *outputs; /* that of the map through which eBPF code takes its samples, or NULL */
    const struct short_copies *short_copies; /* to which `program` hands samples, or NULL */
    bool has_twin[TWIN_KINDS];
    double cycle_speed; /* in a nanosecond, if it is a clock for which cycles stand in; or 0 */
    bool is_per_cpu;    /* it is bound to CPUs and not to threads, and so sees every process */
};

static inline void plan_for_each_cpu(struct planned_event *planned)
{
    planned->is_per_cpu = true;
    planned->event.attributes.inherit = planned->event.attributes.enable_on_exec = 0;
    /* No mapping may slip through between the reading of /proc and the start. */
    planned->event.attributes.disabled = planned->ring != RING_MAPPINGS;
}

struct sampling_plan {
    VECTOR(struct planned_event) events; /* those that take samples come first */
    size_t ring_size;                    /* for samples; a power of two */
    bool has_chosen_ring_size;
    uint32_t stack_size;
    bool has_default_clock; /* as its first event */
    bool has_switch_records;
    bool has_switch_stacks;
    bool has_thread_rings; /* see thread_rings.h */
    struct pid_list further_pids;
};

/* How many events are opened for a thread on a CPU. */
static inline size_t plan_set_size(const struct sampling_plan *plan)
{
    size_t count = plan->events.count;
    for (size_t twin = 0; twin < TWIN_KINDS; twin++)
        count += plan->events.items[0].has_twin[twin];
    return count;
}

/* False after an error. Free the plan either way. */
bool sampling_plan_make(struct sampling_plan *plan, struct target target,
                        const struct sampling_options *options, struct error *error);
void sampling_plan_free(struct sampling_plan *plan);

#endif
