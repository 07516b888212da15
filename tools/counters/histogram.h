/* What a histogram counts, for the two ways of counting it in the kernel. */
#ifndef TOOLS_COUNTERS_HISTOGRAM_H
#define TOOLS_COUNTERS_HISTOGRAM_H

#include "tools/counters/buckets.h"
#include "tools/perf_events/event.h"

struct histogram {
    const struct event *tracepoint;
    struct fields fields;
    const struct field *field;
    const char *filter; /* or NULL */
    const struct buckets *buckets;
};

#endif
