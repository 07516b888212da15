#include "tools/merge/joins/gaps.h"

/* A throttled event goes on at the next tick that its thread runs in, and ticks are no rarer. */
#define LONGEST_TICK (10 * NANOSECONDS_PER_MILLISECOND)

struct gaps {
    struct sample_merger *merger;
    uint64_t lost_in_rings;
    uint64_t
        lost_by_totals; /* the same losses again, which perf reads from each event at its end */
    uint64_t lost_in_hardware;
    struct word_map throttled_since; /* by stream */
    uint64_t throttles;
    uint64_t throttled_time;
    bool has_hardware_trace;
};

static void *create(struct sample_merger *merger)
{
    struct gaps *gaps = allocate(1, sizeof *gaps);
    gaps->merger = merger;
    return gaps;
}

static void take_record(void *state, const struct perf_record *record)
{
    struct gaps *gaps = state;
    switch (record->type) {
    case PERF_RECORD_LOST: gaps->lost_in_rings += record->lost; break;
    case PERF_RECORD_LOST_SAMPLES:
        *(record->time ? &gaps->lost_in_hardware : &gaps->lost_by_totals) += record->lost;
        break;
    case PERF_RECORD_THROTTLE:
        gaps->throttles++;
        gaps->throttled_time += LONGEST_TICK;
        if (record->time)
            word_map_put(&gaps->throttled_since, record->key, record->time);
        break;
    case PERF_RECORD_UNTHROTTLE: {
        uint64_t since = word_map_get(&gaps->throttled_since, record->key);
        if (since)
            gaps->throttled_time -= LONGEST_TICK - SMALLER(record->time - since, LONGEST_TICK);
        word_map_remove(&gaps->throttled_since, record->key);
        break;
    }
    case PERF_RECORD_AUX: gaps->has_hardware_trace = true; break;
    default: break;
    }
}

static void finish(void *state)
{
    const struct gaps *gaps = state;
    const struct warnings *warnings = &gaps->merger->warnings;
    gaps->merger->profile->summary.lost_samples +=
        LARGER(gaps->lost_in_rings, gaps->lost_by_totals) + gaps->lost_in_hardware;
    if (gaps->throttles)
        warn_to(
            warnings,
            "the kernel throttled sampling %llu times, for up to %.1f ms in all, so the busiest "
            "code weighs too little; sample less often, or raise "
            "kernel.perf_event_max_sample_rate",
            (unsigned long long)gaps->throttles,
            (double)gaps->throttled_time / NANOSECONDS_PER_MILLISECOND);
    if (gaps->has_hardware_trace)
        warn_to(warnings, "the recording has a hardware trace, which is not read; 'perf inject "
                          "--itrace' makes samples of it");
}

static void destroy(void *state)
{
    struct gaps *gaps = state;
    word_map_free(&gaps->throttled_since);
    free(gaps);
}

const struct join gaps_join = {
    .create = create,
    .take_record = take_record,
    .finish = finish,
    .destroy = destroy,
};
