#include "agent/events/allocations.h"

#include "common/basics.h"

#include <stdatomic.h>

enum {
    NARROWEST_GAP = 100 << 10, /* CoreCLR tells of no more than that */
    WIDEST_GAP = 64 << 20,
    SAMPLES_PER_SECOND = 100,
    SAMPLES_PER_ROUND = 32,
};

static _Atomic uint64_t mean_gap = NARROWEST_GAP;

/* Threads may race here; that only changes when the gap is adjusted, not what a sample weighs. */
static void adjust_gap(void)
{
    const uint64_t spacing = NANOSECONDS_PER_SECOND / SAMPLES_PER_SECOND;
    static _Atomic uint64_t round_start;
    static _Atomic uint64_t round_cpu_start;
    static _Atomic uint64_t samples;
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    uint64_t elapsed = now - round_start;
    uint64_t count = ++samples;
    if (count < SAMPLES_PER_ROUND && elapsed < SAMPLES_PER_ROUND * spacing)
        return;
    uint64_t cpu = clock_now(CLOCK_PROCESS_CPUTIME_ID);
    /* Or a process that gets little of a busy machine would spend much of that on samples. */
    elapsed = LARGER(SMALLER(elapsed, cpu - round_cpu_start), 1);
    uint64_t gap = mean_gap;
    uint64_t fitting = SMALLER(gap * count * spacing / elapsed, 2 * gap);
    mean_gap = SMALLER(LARGER(fitting, NARROWEST_GAP), WIDEST_GAP);
    samples = 0;
    round_start = now;
    round_cpu_start = cpu;
}

static uint64_t random_below(struct allocation_sampler *sampler, uint64_t limit)
{
    if (!sampler->random)
        sampler->random = clock_now(CLOCK_MONOTONIC) * UINT64_C(0x9e3779b97f4a7c15);
    sampler->random = sampler->random * UINT64_C(6364136223846793005) + 1;
    return (sampler->random >> 32) % limit;
}

uint64_t allocation_sampler_count(struct allocation_sampler *sampler, uint64_t size)
{
    uint64_t mean = mean_gap;
    /* A thread starts anywhere in a gap, or those that allocate little would never be seen. */
    if (!sampler->gap) {
        sampler->gap = mean;
        sampler->left = (int64_t)random_below(sampler, mean);
    }
    if ((sampler->left -= (int64_t)size) >= 0)
        return 0;
    uint64_t whole_gaps = (uint64_t)-sampler->left / mean * mean;
    uint64_t bytes = sampler->gap + whole_gaps;
    sampler->left += (int64_t)whole_gaps;
    for (;;) {
        sampler->gap = mean / 2 + random_below(sampler, mean);
        sampler->left += (int64_t)sampler->gap;
        if (sampler->left >= 0)
            break;
        bytes += sampler->gap;
    }
    adjust_gap();
    return bytes;
}
