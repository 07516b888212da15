/* What is sampled, and how. */
#ifndef TOOLS_RECORD_SAMPLER_SAMPLING_OPTIONS_H
#define TOOLS_RECORD_SAMPLER_SAMPLING_OPTIONS_H

#include "tools/target/target.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    DEFAULT_FREQUENCY = 999,
    LARGEST_STACK_COPY = 65528, /* the most that fits into a record */
    SCHEDULER_STACK_COPY = 32768,
};

enum call_graph {
    CALL_GRAPH_FULL,
    CALL_GRAPH_FRAME_POINTERS,
    CALL_GRAPH_NONE,
};

/* For the perf sampler, a member that is zero has its default. */
struct sampling_options {
    unsigned frequency;
    uint32_t stack_size;
    const char *events; /* a comma list, in place of cpu-clock or added to those of `sched` */
    bool skips_missing; /* events that this machine lacks are named, but no error */
    bool has_frequency; /* it was asked for, so it holds for all of `events` but tracepoints */
    uint64_t period;
    double sample_factor;
    bool has_named_sampler; /* the user chose it */
    bool off_cpu;
    bool sched; /* only for the whole machine */
    enum call_graph call_graph;
    double buffer_megabytes; /* for each CPU */
    int realtime_priority;
    unsigned max_sample_rate;
    struct pid_list further_pids; /* running processes beside a target that is one */
};

/* An option that only perf_event can follow, as the user spells it; NULL if there is none. */
static inline const char *sampling_needs_perf(const struct sampling_options *options)
{
    return options->sched                           ? "--sched"
           : options->off_cpu                       ? "--off-cpu"
           : options->events                        ? "-e"
           : options->period                        ? "--period"
           : options->sample_factor > 0             ? "--sample-factor"
           : options->call_graph != CALL_GRAPH_FULL ? "--call-graph"
           : options->realtime_priority             ? "--realtime"
           : options->max_sample_rate               ? "--max-sample-rate"
                                                    : NULL;
}

#endif
