/* Keeps the default clock cheap and true where it has to be bound to threads: chooses what it
 * counts, which of its twins runs and when, and what its samples weigh. */
#ifndef TOOLS_RECORD_PERF_THREAD_CLOCK_H
#define TOOLS_RECORD_PERF_THREAD_CLOCK_H

#include "tools/record/perf/bursts.h"
#include "tools/record/perf/cycles.h"
#include "tools/record/perf/members.h"

/* All zeros leaves the clock alone. */
struct thread_clock {
    bool is_used, may_burst;
    size_t cpus_of_machine;
    struct bursts bursts;
    struct cycles cycles;
    size_t fewest_threads; /* since `fewest_since` */
    uint64_t fewest_since, crowd_due_until;
    uint64_t exits;               /* of threads, since it was last judged whether they matter */
    uint64_t judged, run_time;    /* when that was, and bursts.run_time then */
    struct word_map early_firsts; /* by thread and CPU: it has had its TWIN_FIRST, and no other */
    struct word_map periods_of_thread; /* sampled so far, by tid */
    double owed;                       /* what rounding the weights has left over */
};

/* Changes the plan's clock. Returns what it chose, in words for the user. */
const char *thread_clock_choose(struct thread_clock *clock, struct sampling_plan *plan,
                                struct target target);

/* Call it a few times in a second. */
void thread_clock_adapt(struct thread_clock *clock, const struct open_events *events,
                        struct pid_list processes, const struct warnings *warnings);

/* As `wait` in sampler.h. */
bool thread_clock_wait(struct thread_clock *clock, struct open_events *events,
                       const struct members *members, int descriptor, int milliseconds,
                       const struct warnings *warnings);

/* For every record. It gives the clock's samples their weight; false if that is none. */
bool thread_clock_admit(struct thread_clock *clock, const struct open_events *events,
                        const struct open_event *source, struct perf_record *record);

void thread_clock_free(struct thread_clock *clock);

#endif
