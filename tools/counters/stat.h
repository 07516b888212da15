/* `jitagent stat`: the counts and rates of events in each interval, and their totals. */
#ifndef TOOLS_COUNTERS_STAT_H
#define TOOLS_COUNTERS_STAT_H

#include "tools/base/error.h"
#include "tools/counters/watch.h"
#include "tools/perf_events/event.h"

struct stat_options {
    struct event_list events;
    uint64_t interval;       /* nanoseconds */
    const char *real_target; /* or NULL */
    bool persists;
    bool splits_kernel;
    struct watch_options watch;
};

/* Returns the status to exit with. */
int stat_run(const struct stat_options *options, struct error *error);

#endif
