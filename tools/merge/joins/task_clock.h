/* Where one thread's time goes: a state machine that switches and wake-ups drive.
 *
 * Records get lost, so any step may come in any state. A stretch of time counts only if both its
 * ends were seen. All zeros is a thread of which nothing is known yet. */
#ifndef TOOLS_MERGE_JOINS_TASK_CLOCK_H
#define TOOLS_MERGE_JOINS_TASK_CLOCK_H

#include "tools/formats/profile.h"

enum task_state {
    TASK_UNSEEN,
    TASK_RUNNING,
    TASK_PREEMPTED,
    TASK_BLOCKED,
    TASK_WOKEN,
};

/* Only what lies between these goes into the totals. An `end` of 0 is none. */
struct counted_time {
    uint64_t first, end;
};

struct task_clock {
    struct counted_time counted;
    enum task_state state;
    uint64_t since;
    uint64_t blocked_at; /* until it runs again; otherwise 0 */
    struct profile_schedule totals;
};

void task_clock_leave(struct task_clock *clock, uint64_t time, bool is_blocking);
void task_clock_wake(struct task_clock *clock, uint64_t time);
void task_clock_migrate(struct task_clock *clock, uint64_t time);

/* Its steps since the last one may have been lost, so the stretch that is open does not count. */
void task_clock_forget(struct task_clock *clock);

/* These return how long the thread has been off the CPU if that was because it blocked, or 0. */
uint64_t task_clock_enter(struct task_clock *clock, uint64_t time);
uint64_t task_clock_stop(struct task_clock *clock, uint64_t time);

#endif
