#include "tools/report/shape/time_range.h"

static uint64_t resolve(const struct profile_summary *summary, struct time_bound bound,
                        uint64_t fallback)
{
    uint64_t inside = SMALLER(bound.nanoseconds, summary->end_time - summary->start_time);
    return bound.base == BOUND_AFTER_START  ? summary->start_time + inside
           : bound.base == BOUND_BEFORE_END ? summary->end_time - inside
                                            : fallback;
}

static bool clip_wait(struct profile_sample *sample, uint64_t first, uint64_t end)
{
    uint64_t start = LARGER(sample->time, first);
    uint64_t stop = SMALLER(sample->time + sample->period, end);
    sample->time = start;
    sample->period = stop - start;
    return stop > start;
}

/* The period of a wait for a lock may stand for many that were left out, so it is no span. */
static bool is_span(const struct profile *profile, const struct profile_sample *sample)
{
    unsigned view = profile->events.items[sample->event].view;
    return view == VIEW_OFF_CPU || view == VIEW_AWAIT;
}

static void keep_between(struct profile *profile, uint64_t first, uint64_t end)
{
    size_t kept = 0;
    vector_each (sample, &profile->samples) {
        if (is_span(profile, sample) ? clip_wait(sample, first, end)
                                     : sample->time >= first && sample->time < end)
            profile->samples.items[kept++] = *sample;
    }
    profile->samples.count = kept;
    kept = 0;
    vector_each (event, &profile->runtime_events) {
        if (event->time >= first && event->time < end)
            profile->runtime_events.items[kept++] = *event;
    }
    profile->runtime_events.count = kept;
    kept = 0;
    vector_each (request, &profile->requests) {
        if (request->start >= first && request->start < end)
            profile->requests.items[kept++] = *request;
    }
    profile->requests.count = kept;
    kept = 0;
    vector_each (part, &profile->throttlings) {
        if (part->time > first && part->time <= end)
            profile->throttlings.items[kept++] = *part;
    }
    profile->throttlings.count = kept;
}

bool keep_time_range(struct profile *profile, struct time_bound from, struct time_bound to,
                     struct error *error)
{
    if (!from.base && !to.base)
        return true;
    struct profile_summary *summary = &profile->summary;
    uint64_t first = resolve(summary, from, summary->start_time);
    uint64_t end = resolve(summary, to, summary->end_time);
    if (first >= end)
        return error_set(error,
                         "--from and --to leave nothing of the recording, which lasts %.2f s",
                         (double)(summary->end_time - summary->start_time) / 1e9);
    /* What the ends of the recording hold belongs to it, such as the heap from before. */
    keep_between(profile, first == summary->start_time ? 0 : first,
                 end == summary->end_time ? UINT64_MAX : end);
    profile->is_part = true;
    profile->skipped_time += first - summary->start_time;
    summary->wall_start_time += summary->wall_start_time ? first - summary->start_time : 0;
    summary->start_time = first;
    summary->end_time = end;
    return true;
}
