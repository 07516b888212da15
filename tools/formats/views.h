/* What the samples of an event measure. A new view is a value here, a row in views.c, and a join
 * that makes its samples. */
#ifndef TOOLS_FORMATS_VIEWS_H
#define TOOLS_FORMATS_VIEWS_H

/* Profiles store these numbers. */
enum profile_view {
    VIEW_CPU, /* whichever perf event took the samples */
    VIEW_OFF_CPU,
    VIEW_ALLOC,
    VIEW_EXCEPTIONS,
    VIEW_LOCKS,
    VIEW_AWAIT,
    VIEW_HEAP,
    VIEW_COUNT,
};

/* What the periods of the view's samples measure. */
enum period_unit {
    PERIOD_UNKNOWN, /* each sample just counts once */
    PERIOD_NANOSECONDS,
    PERIOD_BYTES,
    PERIOD_EVENTS,
};

struct view_description {
    const char *name;        /* for `report --view` */
    enum period_unit period; /* unknown where it depends on the event */
    const char *unit;        /* of its weights */
    const char *heading;     /* of a column of those */
    const char *subject;     /* what it shows, in the plural */
    const char *needs;
    const char *pprof_count, *pprof_amount; /* its sample types */
};

extern const struct view_description profile_views[VIEW_COUNT];

/* Ends with NULL. */
const char *const *profile_view_names(void);

#endif
