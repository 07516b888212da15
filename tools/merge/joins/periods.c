#include "tools/merge/joins/periods.h"

enum {
    SHORTEST_CLOCK_PERIOD = 10000 /* nanoseconds */
};

static uint64_t period_asked_of_clock(const struct perf_event_attr *attributes)
{
    return attributes->freq && attributes->sample_freq
               ? NANOSECONDS_PER_SECOND / attributes->sample_freq
               : attributes->sample_period;
}

static bool is_kernel_clock(const struct perf_event_attr *attributes)
{
    return attributes->type == PERF_TYPE_SOFTWARE &&
           (attributes->config == PERF_COUNT_SW_CPU_CLOCK ||
            attributes->config == PERF_COUNT_SW_TASK_CLOCK);
}

static void set_period(struct profile_sample *sample, const struct perf_file_event *event,
                       uint64_t period)
{
    uint64_t tick = period_asked_of_clock(&event->attributes);
    sample->period = period;
    if (sample->kind == CODE_UNSAMPLED && tick) {
        /* It weighs as the samples that were not taken. */
        sample->repeats = (uint16_t)SMALLER(LARGER(period / tick, 1) - 1, UINT16_MAX);
        sample->period = tick * (1U + sample->repeats);
    } else if (strcmp(event->name, PERF_TIMER_EVENT) == 0) {
        /* Its period includes the ticks that its signal was late for. */
        if (tick && period > tick)
            sample->repeats = (uint16_t)SMALLER(period / tick - 1, UINT16_MAX);
    } else if (is_kernel_clock(&event->attributes) && tick && period && period % tick == 0) {
        /* A sample of a burst stands for several periods. The kernel's timers run no faster than
         * this, but their samples state what was asked for. */
        sample->repeats = (uint16_t)SMALLER(period / tick - 1, UINT16_MAX);
        sample->period = period / tick * LARGER(tick, SHORTEST_CLOCK_PERIOD);
    }
}

/* An inherited event counts for each thread apart, under one id. */
static uint64_t count_since_last(struct sample_merger *merger, struct perf_count count,
                                 uint32_t tid)
{
    uint64_t counter = count.id ^ word_of_pair(tid, 0);
    uint64_t last = word_map_get(&merger->counts, counter);
    if (count.value)
        word_map_put(&merger->counts, counter, count.value);
    return count.value >= last ? count.value - last : count.value; /* or the tid is used again */
}

static void add_members(struct sample_merger *merger, const struct perf_record *record,
                        const struct perf_event_attr *leader, struct profile_sample sample)
{
    uint32_t details = sample.details;
    struct cursor counts = record->sample.counts;
    for (struct perf_count count; perf_counts_next(&counts, leader->read_format, &count);) {
        uint64_t member = word_map_get(&merger->header.event_of_id, count.id);
        if (!member--)
            continue;
        sample.event = merger->event_numbers.items[member];
        sample.period = count_since_last(merger, count, leader->inherit ? record->tid : 0);
        sample.details = member == record->event ? details : 0;
        if (sample.event && sample.period)
            vector_push(&merger->profile->samples, sample);
    }
}

void periods_add_sample(struct sample_merger *merger, const struct perf_record *record,
                        struct profile_sample *sample)
{
    const struct perf_file_event *event = &merger->header.events.items[record->event];
    sample->event = merger->event_numbers.items[record->event];
    set_period(sample, event, record->sample.period);
    if (record->sample.counts.size && (event->attributes.read_format & PERF_FORMAT_ID))
        add_members(merger, record, &event->attributes, *sample);
    else if (sample->event)
        vector_push(&merger->profile->samples, *sample);
}
