#include "tools/merge/joins/task_clock.h"

static uint64_t elapsed(uint64_t since, uint64_t time)
{
    return time > since ? time - since : 0;
}

static bool counts(const struct task_clock *clock, uint64_t time)
{
    return time >= clock->counted.first && (!clock->counted.end || time < clock->counted.end);
}

static void charge(struct task_clock *clock, uint64_t time)
{
    struct counted_time counted = clock->counted;
    uint64_t length = elapsed(LARGER(clock->since, counted.first),
                              counted.end ? SMALLER(time, counted.end) : time);
    if (clock->state == TASK_RUNNING)
        clock->totals.running += length;
    else if (clock->state == TASK_BLOCKED)
        clock->totals.blocked += length;
    else if (clock->state != TASK_UNSEEN)
        clock->totals.waiting += length;
}

void task_clock_leave(struct task_clock *clock, uint64_t time, bool is_blocking)
{
    if (clock->state == TASK_RUNNING)
        charge(clock, time);
    clock->totals.switches += counts(clock, time);
    clock->state = is_blocking ? TASK_BLOCKED : TASK_PREEMPTED;
    clock->since = time;
    clock->blocked_at = is_blocking ? time : 0;
}

/* The kernel tells of a wake-up twice, and also wakes threads that have not left the CPU yet. */
void task_clock_wake(struct task_clock *clock, uint64_t time)
{
    if (clock->state != TASK_BLOCKED && clock->state != TASK_UNSEEN)
        return;
    charge(clock, time);
    clock->state = TASK_WOKEN;
    clock->since = time;
}

void task_clock_migrate(struct task_clock *clock, uint64_t time)
{
    clock->totals.migrations += counts(clock, time);
}

void task_clock_forget(struct task_clock *clock)
{
    clock->state = TASK_UNSEEN;
    clock->blocked_at = 0;
}

uint64_t task_clock_stop(struct task_clock *clock, uint64_t time)
{
    uint64_t wait = clock->blocked_at ? elapsed(clock->blocked_at, time) : 0;
    charge(clock, time);
    task_clock_forget(clock);
    return wait;
}

uint64_t task_clock_enter(struct task_clock *clock, uint64_t time)
{
    struct profile_schedule *totals = &clock->totals;
    if (clock->state == TASK_WOKEN && counts(clock, clock->since)) {
        uint64_t latency = elapsed(clock->since, time);
        totals->wakeups++;
        totals->latency_sum += latency;
        if (latency >= totals->latency_max) {
            totals->latency_max = latency;
            totals->latency_max_time = clock->since;
        }
    }
    uint64_t wait = clock->state == TASK_RUNNING ? 0 : task_clock_stop(clock, time);
    clock->state = TASK_RUNNING;
    clock->since = time;
    return wait;
}
