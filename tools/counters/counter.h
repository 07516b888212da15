/* perf_event counters over all threads or CPUs of a target, and what those start from then on. */
#ifndef TOOLS_COUNTERS_COUNTER_H
#define TOOLS_COUNTERS_COUNTER_H

#include "tools/base/error.h"
#include "tools/perf_events/event.h"
#include "tools/target/target.h"

struct counter {
    const struct event *event;
    struct perf_event_attr attributes;
    char *filter;        /* for a tracepoint, or NULL; the counter's own */
    bool is_for_one_cpu; /* any one; only such an inherited event can be mapped */
    VECTOR(int) descriptors;
};

/* All zeros is an empty set. */
struct counters {
    VECTOR(struct counter) all;
};

/* While more events are wanted than the CPU has counters for, they take turns. */
struct reading {
    uint64_t count;
    uint64_t time_enabled;
    uint64_t time_running;
};

/* The result is valid until the next is added. */
struct counter *counters_add(struct counters *counters, const struct event *event);

/* Starts them on a target, which may be one more of several. False after an error. */
bool counters_open(struct counters *counters, struct target target, struct error *error);

void counters_stop(const struct counters *counters);
struct reading counter_read(const struct counter *counter);
void counters_close(struct counters *counters);

#endif
