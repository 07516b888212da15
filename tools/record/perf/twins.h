/* The period and the size of an open event's copies are fixed for all who inherit it. So a clock
 * that is bound to threads is opened with twins, for times when it would not do. */
#ifndef TOOLS_RECORD_PERF_TWINS_H
#define TOOLS_RECORD_PERF_TWINS_H

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

/* Of the first three, one is in use at a time. */
enum twin {
    TWIN_NONE, /* the planned event itself */
    TWIN_LEAN, /* for a crowd of runnable threads: short copies */
    TWIN_FINE, /* for threads that end within a period: many samples, in bursts */
    /* A thread that was there before us has its first sample after a whole period, on each CPU.
     * This one fires once, at a random point of that period. */
    TWIN_FIRST,
    TWIN_KINDS,
};

enum {
    LEAN_STACK_COPY = 4 << 10,
    FINENESS = 10, /* of its periods in a usual one */
};

/* `clock` has a frequency. Numbers that follow each other spread the first samples evenly. */
struct perf_event_attr twin_attributes(struct perf_event_attr clock, enum twin twin,
                                       size_t ring_size, uint64_t number);

/* How many of the clock's periods one of its samples stands for. */
double twin_weight(enum twin twin);

#endif
