/* What a report shows. */
#ifndef TOOLS_REPORT_OPTIONS_H
#define TOOLS_REPORT_OPTIONS_H

#include "tools/report/shape/groups.h"

#include <stdbool.h>
#include <stddef.h>

struct report_options {
    /* Comma lists of ids and names; NULL for all. */
    const char *processes;
    const char *threads;
    unsigned view;      /* enum profile_view */
    const char *event;  /* NULL for the view's first that has samples */
    const char *method; /* a substring that callers and callees start from, or NULL */
    const char *labels; /* KEY=VALUE with commas between, for pprof; or NULL */
    const char *by;     /* the keys that the profile was split by, see by_label.h; or NULL */
    const char *where;  /* the conditions that it was cut down by; or NULL */
    /* For a command that is suggested: the trace with the options that choose its samples, but for
     * the value of --from, which is apart. Each may be NULL. */
    const char *trace;
    const char *from;
    /* These two tell what was done to the profile, see shape/shape.h; or how a page opens. */
    const char *mine;
    enum grouping grouping;
    bool sorts_by_total;
    bool shows_all_events; /* the format does, so there is no choice to tell of */
    bool is_async;         /* a page opens with logical stacks */
    bool lines;
    bool tiers;
    size_t limit;       /* rows of `top`, roots of `callers`; 0 for all */
    double min_percent; /* of a branch of `callers` and `callees` */
    size_t width;       /* of the terminal; 0 for no limit */
};

#endif
