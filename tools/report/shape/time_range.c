#include "tools/report/shape/time_range.h"

#include "tools/base/message.h"

static uint64_t resolve(const struct profile_summary *summary, struct time_bound bound,
                        uint64_t fallback)
{
    if (bound.base == BOUND_DATE)
        bound = (struct time_bound){
            BOUND_AFTER_START, .nanoseconds = bound.nanoseconds -
                                              SMALLER(bound.nanoseconds, summary->wall_start_time)};
    uint64_t inside = SMALLER(bound.nanoseconds, summary->end_time - summary->start_time);
    return bound.base == BOUND_AFTER_START  ? summary->start_time + inside
           : bound.base == BOUND_BEFORE_END ? summary->end_time - inside
                                            : fallback;
}

/* If there is none between the two, the nearest. */
static uint64_t last_time_of_day(struct typed_date date, uint64_t start, uint64_t end)
{
    date_take_day(&date, end);
    int days = date_moment(&date, 0) > end ? -1 : 0;
    uint64_t earlier = date_moment(&date, days);
    uint64_t later = date_moment(&date, days + 1);
    return earlier >= start || start - earlier < later - end ? earlier : later;
}

static void date_bound(struct time_bound *bound, uint64_t start, uint64_t end)
{
    if (bound->base == BOUND_AFTER_START)
        bound->nanoseconds += start;
    else if (bound->base == BOUND_BEFORE_END)
        bound->nanoseconds = end - SMALLER(bound->nanoseconds, end);
    else if (bound->base == BOUND_TIME_OF_DAY)
        bound->nanoseconds = last_time_of_day(bound->time_of_day, start, end);
    bound->base = bound->base ? BOUND_DATE : BOUND_NONE;
}

void date_range(struct time_bound *from, struct time_bound *to, uint64_t start, uint64_t end)
{
    date_bound(from, start, end);
    if (from->base && to->base == BOUND_TIME_OF_DAY) {
        date_take_day(&to->time_of_day, from->nanoseconds);
        to->nanoseconds =
            date_moment(&to->time_of_day, date_moment(&to->time_of_day, 0) <= from->nanoseconds);
        to->base = BOUND_DATE;
    }
    date_bound(to, start, end);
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
    const struct profile_event *event = &profile->events.items[sample->event];
    return (event->view == VIEW_OFF_CPU || event->view == VIEW_AWAIT) &&
           !(event->flags & EVENT_IS_SUMMED);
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
    uint64_t wall_end = summary->wall_start_time + summary->end_time - summary->start_time;
    bool has_date = from.base >= BOUND_DATE || to.base >= BOUND_DATE;
    if (has_date && !summary->wall_start_time)
        return error_set(error, "a recording does not tell its date, so give --from and --to as "
                                "times since it began");
    if (has_date)
        date_range(&from, &to, summary->wall_start_time, wall_end);
    uint64_t first = resolve(summary, from, summary->start_time);
    uint64_t end = resolve(summary, to, summary->end_time);
    if (first >= end && has_date)
        return error_set(error, "--from and --to leave nothing of the time from %s to %s",
                         spell_date(summary->wall_start_time).text, spell_date(wall_end).text);
    if (first >= end)
        return error_set(error,
                         "--from and --to leave nothing of the recording, which lasts %.2f s",
                         (double)(summary->end_time - summary->start_time) / 1e9);
    /* What the ends of the recording hold belongs to it, such as the heap from before. */
    keep_between(profile, first == summary->start_time ? 0 : first,
                 end == summary->end_time ? UINT64_MAX : end);
    uint64_t cut_off = first - summary->start_time + summary->end_time - end;
    if (cut_off && profile->events.items[profile->events.count - 1].flags & EVENT_IS_SUMMED)
        warn("pprof has no times of samples, so a file counts whole if its middle is in the range");
    profile->covered_time -= SMALLER(cut_off, profile->covered_time);
    profile->is_part = true;
    profile->skipped_time += first - summary->start_time;
    summary->wall_start_time += summary->wall_start_time ? first - summary->start_time : 0;
    summary->start_time = first;
    summary->end_time = end;
    return true;
}
