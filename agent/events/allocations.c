#include "agent/events/allocations.h"

#include "common/basics.h"

#include <stdatomic.h>

enum {
    WIDEST_GAP = 64 << 20,
    SAMPLES_PER_SECOND = 100,
    SAMPLES_PER_ROUND = 32,
};

static uint64_t mean_gap(const struct allocation_pace *pace)
{
    uint64_t gap = pace->mean_gap;
    return LARGER(gap, NARROWEST_ALLOCATION_GAP);
}

/* Threads may race here; that only changes when the gap is adjusted, not what a sample weighs. */
static void adjust_gap(struct allocation_pace *pace)
{
    const uint64_t spacing = NANOSECONDS_PER_SECOND / SAMPLES_PER_SECOND;
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    uint64_t elapsed = now - pace->round_start;
    uint64_t count = ++pace->samples;
    if (count < SAMPLES_PER_ROUND && elapsed < SAMPLES_PER_ROUND * spacing)
        return;
    uint64_t cpu = clock_now(CLOCK_PROCESS_CPUTIME_ID);
    /* Or a process that gets little of a busy machine would spend much of that on samples. */
    elapsed = LARGER(SMALLER(elapsed, cpu - pace->round_cpu_start), 1);
    uint64_t gap = mean_gap(pace);
    uint64_t fitting = SMALLER(gap * count * spacing / elapsed, 2 * gap);
    pace->mean_gap = SMALLER(fitting, WIDEST_GAP);
    pace->samples = 0;
    pace->round_start = now;
    pace->round_cpu_start = cpu;
}

uint64_t draw_below(uint64_t *state, uint64_t limit)
{
    if (!*state)
        *state = clock_now(CLOCK_MONOTONIC) * UINT64_C(0x9e3779b97f4a7c15);
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (*state >> 24) % limit;
}

static uint64_t count_gaps(struct allocation_sampler *sampler, uint64_t mean, uint64_t size)
{
    /* A thread starts anywhere in a gap, or those that allocate little would never be seen. */
    if (!sampler->gap) {
        sampler->gap = mean;
        sampler->left = (int64_t)draw_below(&sampler->random, mean);
    }
    if ((sampler->left -= (int64_t)size) >= 0)
        return 0;
    uint64_t whole_gaps = (uint64_t)-sampler->left / mean * mean;
    uint64_t bytes = sampler->gap + whole_gaps;
    sampler->left += (int64_t)whole_gaps;
    for (;;) {
        sampler->gap = mean / 2 + draw_below(&sampler->random, mean);
        sampler->left += (int64_t)sampler->gap;
        if (sampler->left >= 0)
            break;
        bytes += sampler->gap;
    }
    return bytes;
}

uint64_t allocation_sampler_count(struct allocation_sampler *sampler, struct allocation_pace *pace,
                                  uint64_t size)
{
    uint64_t bytes = count_gaps(sampler, mean_gap(pace), size);
    if (bytes)
        adjust_gap(pace);
    return bytes;
}

uint64_t allocation_sampler_count_closely(struct allocation_sampler *sampler, uint64_t size)
{
    return count_gaps(sampler, NARROWEST_ALLOCATION_GAP, size);
}
