/* Chooses the allocations that get a stack.
 *
 * A thread's allocated bytes are a line with points on it at random gaps. An allocation that covers
 * points stands for the gaps that end in them, so every site gets its share of the bytes and their
 * sum is right. The gaps widen as the process allocates faster, which bounds the cost. */
#ifndef AGENT_EVENTS_ALLOCATIONS_H
#define AGENT_EVENTS_ALLOCATIONS_H

#include <stdint.h>

enum {
    NARROWEST_ALLOCATION_GAP = 100 << 10 /* CoreCLR tells of no more than that */
};

/* What the threads' samplers of one kind share, all zeros at first. */
struct allocation_pace {
    _Atomic uint64_t mean_gap;
    _Atomic uint64_t round_start, round_cpu_start;
    _Atomic uint64_t samples;
};

/* One for each thread, all zeros at first. */
struct allocation_sampler {
    int64_t left; /* bytes to the next point */
    uint64_t gap;
    uint64_t random;
};

/* The bytes that an allocation of this size stands for; 0 if it is not a sample. */
uint64_t allocation_sampler_count(struct allocation_sampler *sampler, struct allocation_pace *pace,
                                  uint64_t size);

/* The same at the narrowest gaps, for samples that cost next to nothing. */
uint64_t allocation_sampler_count_closely(struct allocation_sampler *sampler, uint64_t size);

/* `state` may be 0 at first, and `limit` is not. */
uint64_t draw_below(uint64_t *state, uint64_t limit);

#endif
