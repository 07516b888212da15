#include "tools/record/perf/thread_clock.h"

#include "tools/record/perf/cpus.h"

#include <unistd.h>

enum {
    /* Runnable threads on a CPU. Among so many, our turns can be further apart than a ring of whole
     * copies lasts. */
    CROWD_BEGINS = 24,
    CROWD_ENDS = 8,
    GATHERING_MILLISECONDS = 500,
    /* A thread takes half a period with it when it ends. That matters from this part of the CPU
     * time on. The end of one program with its usual threads does not. */
    LOSS_BEGINS = 10,
    LOSS_ENDS = 20,
    FEWEST_EXITS = 48,
    LONGEST_JUDGING_SECONDS = 2,
    MOST_FINE_EVENTS = 2048, /* more take too long to switch on and off */
    HIGHEST_FINE_RATE = 20000,
};

static bool has_fine_rate(const struct perf_event_attr *clock)
{
    long most = kernel_setting("/proc/sys/kernel/perf_event_max_sample_rate");
    return clock->sample_freq * FINENESS <= (uint64_t)SMALLER(most, HIGHEST_FINE_RATE);
}

const char *thread_clock_choose(struct thread_clock *clock, struct sampling_plan *plan,
                                struct target target)
{
    struct planned_event *planned = plan->events.items;
    const struct perf_event_attr *attributes = &planned->event.attributes;
    if (!attributes->freq)
        return "a clock on each thread";
    clock->is_used = true;
    clock->may_burst = !plan->has_switch_stacks;
    clock->cpus_of_machine = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    planned->cycle_speed = cycles_measure_speed();
    planned->has_twin[TWIN_FIRST] = target.kind == TARGET_PROCESS;
    if (!clock->may_burst)
        return planned->cycle_speed > 0 ? "each thread's cycles" : "a clock on each thread";
    planned->has_twin[TWIN_LEAN] = attributes->sample_stack_user > LEAN_STACK_COPY;
    planned->has_twin[TWIN_FINE] = has_fine_rate(attributes);
    return planned->cycle_speed > 0 ? "each thread's cycles, in bursts while they switch often"
                                    : "a clock on each thread, in bursts while they switch often";
}

void thread_clock_adapt(struct thread_clock *clock, const struct open_events *events,
                        struct pid_list processes, const struct warnings *warnings)
{
    if (clock->may_burst)
        bursts_adapt(&clock->bursts, processes, events->twin == TWIN_LEAN);
    if (clock->bursts.thinning)
        warn_to(warnings, "the program switched threads very often, so it was sampled in bursts, "
                          "with fewer samples that weigh more; as root it is sampled throughout");
    cycles_follow_speed(&clock->cycles, events, processes);
}

static uint64_t period_of(const struct open_events *events)
{
    return NANOSECONDS_PER_SECOND / events->plan->events.items->event.attributes.sample_freq;
}

/* Once a crowd runs, our next turn can be a second away. So one that gathers counts already. */
static bool is_crowd_due(struct thread_clock *clock, size_t threads)
{
    const uint64_t gathering = GATHERING_MILLISECONDS * NANOSECONDS_PER_MILLISECOND;
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    bool has_gathered = clock->fewest_since &&
                        threads >= clock->fewest_threads + clock->cpus_of_machine * CROWD_BEGINS;
    if (has_gathered)
        clock->crowd_due_until = now + gathering;
    if (has_gathered || threads < clock->fewest_threads || now - clock->fewest_since > gathering) {
        clock->fewest_threads = threads;
        clock->fewest_since = now;
    }
    return now < clock->crowd_due_until;
}

static bool is_crowded(struct thread_clock *clock, const struct open_events *events,
                       const struct members *members)
{
    size_t crowd = clock->cpus_of_machine * (events->twin == TWIN_LEAN ? CROWD_ENDS : CROWD_BEGINS);
    size_t threads = members_count_threads(members);
    /* A crowd of strangers may well be in another control group, and leave us our share. */
    return is_crowd_due(clock, threads) || (threads >= crowd && cpus_runnable_threads() >= crowd);
}

static bool has_short_threads(struct thread_clock *clock, const struct open_events *events,
                              const struct members *members)
{
    bool had = events->twin == TWIN_FINE;
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    uint64_t affected = LARGER(clock->exits, FEWEST_EXITS) * period_of(events) / 2 *
                        (had ? LOSS_ENDS : LOSS_BEGINS);
    bool is_little = affected < clock->bursts.run_time - clock->run_time;
    bool has_many = clock->exits >= FEWEST_EXITS;
    if (!has_many && !is_little &&
        now - clock->judged < LONGEST_JUDGING_SECONDS * NANOSECONDS_PER_SECOND)
        return had;
    clock->exits = 0;
    clock->judged = now;
    clock->run_time = clock->bursts.run_time;
    return has_many && !is_little &&
           members_count_threads(members) * events->cpus.count <= MOST_FINE_EVENTS;
}

static void choose_twin(struct thread_clock *clock, struct open_events *events,
                        const struct members *members, const struct warnings *warnings)
{
    const bool *has_twin = events->plan->events.items->has_twin;
    enum twin twin = has_twin[TWIN_LEAN] && is_crowded(clock, events, members)          ? TWIN_LEAN
                     : has_twin[TWIN_FINE] && has_short_threads(clock, events, members) ? TWIN_FINE
                                                                                        : TWIN_NONE;
    if (twin == events->twin)
        return;
    open_events_choose_twin(events, twin, !clock->bursts.is_resting && twin != TWIN_FINE);
    if (twin == TWIN_FINE)
        bursts_begin(&clock->bursts, events);
    if (twin == TWIN_LEAN)
        warn_to(warnings,
                "very many threads were new or runnable, so for a time "
                "stacks were followed beyond %d KB only by frame pointers; as root they are "
                "copied whole",
                LEAN_STACK_COPY >> 10);
}

bool thread_clock_wait(struct thread_clock *clock, struct open_events *events,
                       const struct members *members, int descriptor, int milliseconds,
                       const struct warnings *warnings)
{
    bool is_live = bursts_wait(&clock->bursts, events, descriptor, milliseconds);
    /* Before the drain, which may use up our turn. */
    choose_twin(clock, events, members, warnings);
    return is_live;
}

/* Where the kernel may not be sampled, the event fires again and again until it meets user code.
 * It stops then, so its count tells. */
static bool fired_on_time(const struct open_event *first)
{
    uint64_t words[3];
    return read(first->descriptor, words, sizeof words) > 0 && words[0] < 2 * first->period;
}

/* The first period has had its sample by then. So the usual one at its end stands only for the half
 * period after it. */
static double weigh(struct thread_clock *clock, const struct open_events *events,
                    const struct open_event *source, const struct perf_record *record)
{
    uint64_t place = word_of_pair(record->tid, record->cpu);
    if (source->twin == TWIN_FIRST) {
        bool counts = events->twin != TWIN_FINE && fired_on_time(source);
        if (counts)
            word_map_put(&clock->early_firsts, place, true);
        return counts;
    }
    /* A thread that was made as a burst ended can have inherited a running clock. */
    if (source->twin == TWIN_FINE && !bursts_include(&clock->bursts, record->time))
        return 0;
    double weight = twin_weight(source->twin) *
                    (bursts_include(&clock->bursts, record->time) ? clock->bursts.weight : 1);
    if (source->twin != TWIN_NONE || !word_map_get(&clock->early_firsts, place))
        return weight;
    word_map_remove(&clock->early_firsts, place);
    return weight - 0.5;
}

/* What a thread with many samples takes with it does not matter. */
static void count_exit(struct thread_clock *clock, uint32_t tid)
{
    clock->exits += word_map_get(&clock->periods_of_thread, tid) < LOSS_BEGINS / 2;
    word_map_remove(&clock->periods_of_thread, tid);
}

bool thread_clock_admit(struct thread_clock *clock, const struct open_events *events,
                        const struct open_event *source, struct perf_record *record)
{
    if (record->type == PERF_RECORD_EXIT)
        count_exit(clock, record->tid);
    if (!clock->is_used || record->type != PERF_RECORD_SAMPLE || source->planned != 0)
        return true;
    clock->owed += weigh(clock, events, source, record) *
                   (clock->cycles.weight > 0 ? clock->cycles.weight : 1);
    uint64_t periods = (uint64_t)clock->owed;
    clock->owed -= (double)periods;
    record->sample.period = periods * period_of(events);
    if (periods)
        word_map_put(&clock->periods_of_thread, record->tid,
                     word_map_get(&clock->periods_of_thread, record->tid) + periods);
    return periods > 0;
}

void thread_clock_free(struct thread_clock *clock)
{
    bursts_free(&clock->bursts);
    cycles_free(&clock->cycles);
    word_map_free(&clock->early_firsts);
    word_map_free(&clock->periods_of_thread);
}
