/* Lets the processor's counter of cycles stand in for a clock that is bound to threads, since no
 * timer then has to be set at each switch. The trace still has a clock, and weights in time. */
#ifndef TOOLS_RECORD_PERF_CYCLES_H
#define TOOLS_RECORD_PERF_CYCLES_H

#include "tools/record/perf/open_events.h"

struct cycle_totals {
    double cycles, nanoseconds; /* the time includes the kernel's, and the cycles may not */
    double user_ticks, all_ticks;
};

struct cycles {
    double weight; /* how many periods a sample stands for at the present speed; 0 if not known */
    uint64_t next_reading;
    struct word_map counts, times;         /* by event, as last read */
    struct word_map user_ticks, all_ticks; /* by pid */
    struct cycle_totals recent;
};

/* Cycles in a nanosecond, at this moment; 0 if they cannot be sampled with. */
double cycles_measure_speed(void);

/* The speed changes with heat and load, so the target's own is measured from time to time. */
void cycles_follow_speed(struct cycles *cycles, const struct open_events *events,
                         struct pid_list processes);

void cycles_free(struct cycles *cycles);

#endif
