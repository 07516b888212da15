/* Turns what the user writes after -e into perf_event attributes, for record, stat and hist:
 *
 *     page-faults, cycles, dTLB-load-misses    the kernel's generic events, by perf's names
 *     timer, dtlb_miss, l2cache_miss           portable names
 *     sched:sched_switch, sched:*              tracepoints
 *     INST_RETIRED:ANY_P, r01c2                this CPU's own events, by libpfm4's name or by code
 *     msr/tsc/, cpu/event=0x3c,umask=1/        events of a unit in /sys/bus/event_source
 *
 * Each may end in modifiers: ":u" for user code only, ":k" for the kernel only, ":p" for less skid.
 */
#ifndef TOOLS_PERF_EVENTS_EVENT_H
#define TOOLS_PERF_EVENTS_EVENT_H

#include "tools/base/error.h"
#include "tools/perf_events/definition.h"

/* All zeros is an empty list. */
struct event_list {
    VECTOR(struct event) all;
};

/* The values are the exit statuses to end with. */
enum event_outcome {
    EVENT_FOUND = 0,
    EVENT_UNAVAILABLE = 1, /* the name could not be looked up, for want of tracefs */
    EVENT_MISSPELT = 2,
};

/* Adds the events of a comma list, but none twice. The error suggests near names. Whether
 * the kernel can count them is another question: see tools/perf_events/open.h. */
enum event_outcome events_parse(struct event_list *events, const char *list, struct error *error);

/* Adds one event if it is known here, and is no error if not. */
bool events_try(struct event_list *events, const char *name);

void events_free(struct event_list *events);

/* For --period and --sample-factor: `period`, or the default if that is 0, times `factor`. */
uint64_t event_period(const struct event *event, uint64_t period, double factor);

#endif
