#include "tools/record/perf/coverage.h"

#include "tools/record/perf/thread_rings.h"

enum {
    CHECK_MILLISECONDS = 200,
    CATCH_UP_SECONDS = 2,
};

static const char *bind_to_threads(struct coverage *coverage, struct sampling_plan *plan)
{
    const char *method = plan->has_default_clock
                             ? thread_clock_choose(&coverage->thread_clock, plan, coverage->target)
                             : NULL;
    thread_rings_plan_if_needed(plan, coverage->target);
    return plan->has_thread_rings ? "a buffer for each thread, since there are so many" : method;
}

const char *coverage_choose(struct coverage *coverage, struct sampling_plan *plan,
                            struct target target)
{
    coverage->target = target;
    members_add(&coverage->members, target.pid);
    for (size_t i = 0; i < plan->further_pids.count; i++)
        members_add(&coverage->members, plan->further_pids.items[i]);
    if (target.kind == TARGET_MACHINE || !plan->has_default_clock)
        return bind_to_threads(coverage, plan);
    struct planned_event *clock = plan->events.items;
    if (plan->further_pids.count ||
        !kernel_filter_open(&coverage->filter, target, clock->event.attributes.sample_stack_user))
        return bind_to_threads(coverage, plan);
    clock->program = &coverage->filter.program;
    clock->short_copies = &coverage->filter.copies;
    clock->event.attributes.exclude_idle = 1;
    vector_each (planned, &plan->events) {
        if (planned == clock || planned->ring == RING_MAPPINGS)
            plan_for_each_cpu(planned);
    }
    if (plan->has_switch_stacks &&
        wait_program_open(&coverage->waits, &coverage->filter.family, plan))
        return "a clock on each CPU and waits by their length, filtered in the kernel";
    return "a clock on each CPU, filtered in the kernel";
}

static void follow_threads(struct coverage *coverage, struct open_events *events, uint64_t now,
                           const struct warnings *warnings)
{
    coverage->has_new_threads |= thread_rings_follow(events, members_living(&coverage->members));
    if (coverage->has_new_threads &&
        (coverage->has_new_process || now >= coverage->next_catch_up)) {
        coverage->has_missed_mappings = true;
        coverage->has_new_threads = coverage->has_new_process = false;
        coverage->next_catch_up = now + CATCH_UP_SECONDS * NANOSECONDS_PER_SECOND;
    }
    if (events->cause_of_gap)
        warn_to(warnings, "some threads were not sampled: %s; raise 'ulimit -Hn' and 'ulimit -l'",
                strerror(events->cause_of_gap));
}

static void check(struct coverage *coverage, struct open_events *events,
                  const struct warnings *warnings)
{
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    if (now < coverage->next_check)
        return;
    coverage->next_check = now + CHECK_MILLISECONDS * NANOSECONDS_PER_MILLISECOND;
    members_forget_ended(&coverage->members);
    struct pid_list living = members_living(&coverage->members);
    if (events->plan->has_thread_rings)
        follow_threads(coverage, events, now, warnings);
    else
        coverage->has_missed_mappings |= open_events_follow_cpus(events, living, warnings);
    thread_clock_adapt(&coverage->thread_clock, events, living, warnings);
}

/* Events that are bound to CPUs never hang up. The last process may have forked just before it
 * ended, so the answer is no only after one more drain. */
static bool wait_for_members(struct coverage *coverage, struct open_events *events, int descriptor,
                             int milliseconds)
{
    bool had_ended = coverage->has_ended;
    open_events_wait(events, descriptor, had_ended ? 0 : milliseconds);
    coverage->has_ended = events->target_end < 0 && !members_are_running(&coverage->members);
    return !had_ended || !coverage->has_ended;
}

bool coverage_wait(struct coverage *coverage, struct open_events *events, int descriptor,
                   int milliseconds, const struct warnings *warnings)
{
    check(coverage, events, warnings);
    if (coverage->filter.is_open && coverage->target.kind == TARGET_PROCESS)
        return wait_for_members(coverage, events, descriptor, milliseconds);
    if (events->plan->has_thread_rings)
        thread_rings_follow(events, (struct pid_list){0});
    bool is_live = thread_clock_wait(&coverage->thread_clock, events, &coverage->members,
                                     descriptor, milliseconds, warnings);
    if (is_live || !events->plan->has_thread_rings)
        return is_live;
    /* The last thread that had a ring may have left others, which one more drain tells of. */
    bool had_ended = coverage->has_ended;
    coverage->has_ended = !members_are_running(&coverage->members);
    return !had_ended || !coverage->has_ended;
}

void coverage_catch_up(struct coverage *coverage, const struct synthesizer *synthesizer)
{
    for (size_t i = 0; coverage->has_missed_mappings && i < coverage->members.living.count; i++)
        synthesize_process(synthesizer, coverage->members.living.items[i]);
    coverage->has_missed_mappings = false;
}

bool coverage_admit(struct coverage *coverage, struct open_events *events,
                    const struct open_event *source, struct perf_record *record,
                    const struct synthesizer *synthesizer)
{
    const struct planned_event *planned = &events->plan->events.items[source->planned];
    if (coverage->target.kind == TARGET_MACHINE || record->type == PERF_RECORD_LOST)
        return true;
    if (record->type == PERF_RECORD_FORK)
        members_follow_fork(&coverage->members, record);
    coverage->has_new_process |= record->type == PERF_RECORD_FORK && record->pid == record->tid;
    if (record->type == PERF_RECORD_SAMPLE && events->plan->has_thread_rings)
        thread_rings_note_sample(events, source);
    if (!thread_clock_admit(&coverage->thread_clock, events, source, record))
        return false;
    if (record->type == PERF_RECORD_SAMPLE && planned->outputs)
        wait_program_weigh(&record->sample);
    /* A sample that was handed to a short copy has lost its period. */
    if (record->type == PERF_RECORD_SAMPLE && planned->short_copies &&
        planned->event.attributes.freq)
        record->sample.period = NANOSECONDS_PER_SECOND / planned->event.attributes.sample_freq;
    if (!planned->is_per_cpu || members_have(&coverage->members, record->pid))
        return true;
    /* The kernel's filter knows of forks whose records were lost, but it takes any process with the
     * target's own pid for the target. */
    if (record->type != PERF_RECORD_SAMPLE || !planned->program || (pid_t)record->pid <= 0 ||
        (pid_t)record->pid == coverage->target.pid)
        return false;
    members_add(&coverage->members, (pid_t)record->pid);
    synthesize_process(synthesizer, (pid_t)record->pid);
    return true;
}

void coverage_free(struct coverage *coverage)
{
    wait_program_close(&coverage->waits);
    kernel_filter_close(&coverage->filter);
    thread_clock_free(&coverage->thread_clock);
    members_free(&coverage->members);
}
