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
};

/* Sampling starts when `pid` calls exec. Prints the cause and its remedy on failure. */
bool perf_sampler_open(struct perf_sampler *sampler, pid_t pid, unsigned frequency,
                       uint32_t stack_size);
void perf_sampler_stop(struct perf_sampler *sampler);
void perf_sampler_close(struct perf_sampler *sampler);

/* Whether `id` is that of an event that takes samples. */
bool perf_sampler_takes_samples(const struct perf_sampler *sampler, uint64_t id);

/* Every sample that was lost, also those that no record has told of yet; 0 before Linux 6.0. */
uint64_t perf_sampler_lost(const struct perf_sampler *sampler);

#endif
