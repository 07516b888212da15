/* Chooses the allocations that get a stack.
 *
 * A thread's allocated bytes are a line with points on it at random gaps. An allocation that covers
 * points stands for the gaps that end in them, so every site gets its share of the bytes and their
 * sum is right. The gaps widen as the process allocates faster, which bounds the cost. */
#ifndef PLUGIN_EVENTS_ALLOCATIONS_H
#define PLUGIN_EVENTS_ALLOCATIONS_H

#include <stdbool.h>
#include <stdint.h>

/* One for each thread, all zeros at first. */
struct allocation_sampler {
    int64_t left; /* bytes to the next point */
    uint64_t gap;
    uint64_t random;
};

/* If this is true, call `allocation_sampler_take`. */
static inline bool allocation_sampler_count(struct allocation_sampler *sampler, uint64_t bytes)
{
    return (sampler->left -= (int64_t)bytes) < 0;
}

/* The bytes that the allocation stands for; 0 if it is not a sample after all. */
uint64_t allocation_sampler_take(struct allocation_sampler *sampler);

#endif
