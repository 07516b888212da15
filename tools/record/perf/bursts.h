/* Keeps a clock that is bound to threads from slowing a program that switches threads very often.
 * Such a clock costs microseconds at each switch, whatever its rate, but only while it is enabled.
 * So it then runs in short bursts at random times, and the samples of a burst also stand for the
 * rest before it. The clock's fine twin always runs so. */
#ifndef TOOLS_RECORD_PERF_BURSTS_H
#define TOOLS_RECORD_PERF_BURSTS_H

#include "tools/record/perf/open_events.h"

/* All zeros leaves the clock running. */
struct bursts {
    struct word_map switches, run_times; /* by tid, plus one, as of `counted` */
    uint64_t counted, next_count;
    uint64_t run_time; /* of all threads, as far as the counts have seen it */
    unsigned thinning; /* how many times as long as a burst a whole cycle is; 0 for no bursts */

    bool is_resting;
    uint64_t next_start;
    uint64_t start, end; /* of the last burst, with the time that switching the clock took */
    uint64_t rest_start;
    double weight; /* of its samples */
};

/* Decides from time to time whether these processes need bursts. */
void bursts_adapt(struct bursts *bursts, struct pid_list processes, bool is_crowded);

/* Begins with a rest, unless there is one already. */
void bursts_begin(struct bursts *bursts, const struct open_events *events);

/* Stands in for open_events_wait on a plan whose first event is the clock. A burst lies wholly
 * within one call, so its weight is known to the drain that has to follow. */
bool bursts_wait(struct bursts *bursts, struct open_events *events, int descriptor,
                 int milliseconds);

static inline bool bursts_include(const struct bursts *bursts, uint64_t time)
{
    return time >= bursts->start && time <= bursts->end;
}

void bursts_free(struct bursts *bursts);

#endif
