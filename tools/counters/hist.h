/* `jitagent hist`: a histogram of a tracepoint's field, counted in the kernel. */
#ifndef TOOLS_COUNTERS_HIST_H
#define TOOLS_COUNTERS_HIST_H

#include "tools/base/error.h"
#include "tools/counters/buckets.h"
#include "tools/counters/watch.h"

enum hist_method {
    HIST_AUTO,
    HIST_BPF,
    HIST_COUNTERS,
};

struct hist_options {
    const char *tracepoint;
    const char *field;
    const char *filter; /* or NULL */
    struct buckets buckets;
    enum hist_method method;
    struct watch_options watch;
};

/* Returns the status to exit with. */
int hist_run(const struct hist_options *options, struct error *error);

#endif
