#include "tools/record/perf/bursts.h"

#include "common/procfs.h"
#include "tools/target/running_process.h"

enum {
    /* In a second of CPU time. At about 4 µs each in a virtual machine, they cost 1%. */
    AFFORDABLE_SWITCHES = 2500,
    MOST_THINNING = 16,
    LONGEST_BURST_MILLISECONDS = 10,
    COUNT_MILLISECONDS = 200,
    LONGEST_FINE_MILLISECONDS = 2,
    FINE_THINNING = 4,    /* with more, too much would rest on each burst */
    OWN_WORK_SHARE = 200, /* counting and switching take at most this part of the time */
    SHARE_WHEN_FINE = 50,
    SHARE_IN_A_CROWD = 2000, /* where we get a hundredth of it, and need that for the samples */
};

struct usage {
    struct word_map switches, run_times;
    uint64_t new_switches, new_run_time;
};

static uint64_t note(struct word_map *now, const struct word_map *before, pid_t tid, uint64_t value)
{
    uint64_t last = word_map_get(before, (uint64_t)tid);
    word_map_put(now, (uint64_t)tid, value + 1);
    return last && last <= value + 1 ? value + 1 - last : value;
}

static void count_process(const struct bursts *bursts, pid_t pid, struct usage *usage)
{
    struct thread_ids threads = {0};
    process_list_threads(pid, &threads);
    vector_each (tid, &threads.all) {
        char text[80]; /* nanoseconds on a CPU, nanoseconds in its queue, turns on it */
        char *field = text;
        if (!procfs_read(THREAD_PATH(pid, *tid, "schedstat"), text, sizeof text))
            continue;
        uint64_t numbers[3];
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            numbers[i] = strtoull(field, &field, 10);
        usage->new_run_time += note(&usage->run_times, &bursts->run_times, *tid, numbers[0]);
        usage->new_switches += note(&usage->switches, &bursts->switches, *tid, numbers[2]);
    }
    vector_free(&threads.all);
}

/* A program that is mostly idle has time to spare, and few samples. */
static unsigned thinning_for(const struct usage *usage, uint64_t elapsed, unsigned current)
{
    double seconds = (double)LARGER(usage->new_run_time, elapsed) / NANOSECONDS_PER_SECOND;
    double excess = (double)usage->new_switches / seconds / AFFORDABLE_SWITCHES;
    return excess < (current ? 1 : 2) ? 0 : (unsigned)SMALLER(LARGER(excess, 2), MOST_THINNING);
}

void bursts_adapt(struct bursts *bursts, struct pid_list processes, bool is_crowded)
{
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    if (now < bursts->next_count)
        return;
    uint64_t began = clock_now(CLOCK_THREAD_CPUTIME_ID);
    struct usage usage = {0};
    for (size_t i = 0; i < processes.count; i++)
        count_process(bursts, processes.items[i], &usage);
    if (bursts->counted)
        bursts->thinning = thinning_for(&usage, now - bursts->counted, bursts->thinning);
    bursts_free(bursts);
    bursts->switches = usage.switches;
    bursts->run_times = usage.run_times;
    bursts->run_time += bursts->counted ? usage.new_run_time : 0;
    bursts->counted = now;
    uint64_t work = clock_now(CLOCK_THREAD_CPUTIME_ID) - began;
    uint64_t share = is_crowded ? SHARE_IN_A_CROWD : OWN_WORK_SHARE;
    bursts->next_count =
        now + LARGER(work * share, COUNT_MILLISECONDS * NANOSECONDS_PER_MILLISECOND);
}

/* Nothing is drained during a burst, so it may fill half of a ring. */
static int burst_milliseconds(const struct open_events *events)
{
    const struct sampling_plan *plan = events->plan;
    struct perf_event_attr clock = plan->events.items[0].event.attributes;
    double rate = (double)clock.sample_freq / twin_weight(events->twin);
    uint32_t copy = twin_attributes(clock, events->twin, plan->ring_size, 0).sample_stack_user;
    double fitting = (double)plan->ring_size / 2 / (copy + 512) * 1000 / rate;
    int longest =
        events->twin == TWIN_FINE ? LONGEST_FINE_MILLISECONDS : LONGEST_BURST_MILLISECONDS;
    return (int)LARGER(SMALLER(fitting, longest), 1);
}

static bool are_wanted(const struct bursts *bursts, const struct open_events *events)
{
    return bursts->thinning || events->twin == TWIN_FINE;
}

/* The threads are switched one after the other. Returns the time in the middle. */
static uint64_t switch_clock(const struct open_events *events, bool is_enabled)
{
    uint64_t began = clock_now(CLOCK_MONOTONIC);
    open_events_enable_one(events, 0, is_enabled);
    return began + (clock_now(CLOCK_MONOTONIC) - began) / 2;
}

/* Its length varies, so that a program's own rhythm cannot fall into step with the bursts. */
static void begin_rest(struct bursts *bursts, const struct open_events *events)
{
    uint64_t began = clock_now(CLOCK_THREAD_CPUTIME_ID);
    bursts->rest_start = switch_clock(events, false);
    uint64_t work = clock_now(CLOCK_THREAD_CPUTIME_ID) - began;
    uint64_t burst = (uint64_t)burst_milliseconds(events) * NANOSECONDS_PER_MILLISECOND;
    bool is_fine = events->twin == TWIN_FINE;
    uint64_t mean = LARGER(burst * (LARGER(bursts->thinning, is_fine ? FINE_THINNING : 2) - 1),
                           work * (is_fine ? SHARE_WHEN_FINE : OWN_WORK_SHARE));
    bursts->next_start = bursts->rest_start + mean / 2 + hash_word(bursts->rest_start) % mean;
    bursts->is_resting = true;
}

static void run_burst(struct bursts *bursts, const struct open_events *events, int descriptor)
{
    uint64_t rest_start = bursts->rest_start;
    bursts->start = clock_now(CLOCK_MONOTONIC);
    uint64_t enabled = switch_clock(events, true);
    poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, burst_milliseconds(events));
    begin_rest(bursts, events);
    bursts->end = clock_now(CLOCK_MONOTONIC);
    bursts->weight =
        (double)(bursts->rest_start - rest_start) / (double)LARGER(bursts->rest_start - enabled, 1);
    if (are_wanted(bursts, events))
        return;
    /* Twice, since a thread that is made meanwhile can inherit the old state. */
    switch_clock(events, true);
    switch_clock(events, true);
    bursts->is_resting = false;
}

void bursts_begin(struct bursts *bursts, const struct open_events *events)
{
    if (!bursts->is_resting)
        begin_rest(bursts, events);
}

bool bursts_wait(struct bursts *bursts, struct open_events *events, int descriptor,
                 int milliseconds)
{
    if (are_wanted(bursts, events))
        bursts_begin(bursts, events);
    if (!bursts->is_resting)
        return open_events_wait(events, descriptor, milliseconds);
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    uint64_t left = (LARGER(bursts->next_start, now) - now) / NANOSECONDS_PER_MILLISECOND;
    bool is_live = open_events_wait(events, descriptor, (int)SMALLER(left, (uint64_t)milliseconds));
    if (clock_now(CLOCK_MONOTONIC) + NANOSECONDS_PER_MILLISECOND >= bursts->next_start)
        run_burst(bursts, events, descriptor);
    return is_live;
}

void bursts_free(struct bursts *bursts)
{
    word_map_free(&bursts->switches);
    word_map_free(&bursts->run_times);
}
