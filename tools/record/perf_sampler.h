/* Samples a process, its threads and its children with perf_event. */
#ifndef TOOLS_RECORD_PERF_SAMPLER_H
#define TOOLS_RECORD_PERF_SAMPLER_H

#include "tools/record/ring.h"

#include <poll.h>

/* The most that fits into a record. */
enum {
    LARGEST_STACK_COPY = 65528
};

struct perf_sampler {
    struct perf_event_attr attributes; /* of the sampled event, as the kernel accepted them */
    struct rings rings;
    /* For each CPU the sampled event, then one that only reports mappings, forks and names. That
     * one has a ring of its own, so that a flood of samples cannot push its records out. */
    VECTOR(struct pollfd) events;
    VECTOR(uint64_t) ids;
    size_t ring_size;
    VECTOR(int) cpus; /* of each pair of rings; the events of further threads write to them too */
};

/* Sampling starts when `pid` calls exec, or, if it `is_running`, at once and in all its threads.
 * Prints the cause and its remedy on failure. */
bool perf_sampler_open(struct perf_sampler *sampler, pid_t pid, bool is_running, unsigned frequency,
                       uint32_t stack_size);
void perf_sampler_stop(struct perf_sampler *sampler);
void perf_sampler_close(struct perf_sampler *sampler);

/* Whether `id` is that of an event that takes samples. */
bool perf_sampler_takes_samples(const struct perf_sampler *sampler, uint64_t id);

/* Every sample that was lost, also those that no record has told of yet; 0 before Linux 6.0. */
uint64_t perf_sampler_lost(const struct perf_sampler *sampler);

#endif
