/* Asking the kernel for an event, and telling the user why it said no. */
#ifndef TOOLS_PERF_EVENTS_OPEN_H
#define TOOLS_PERF_EVENTS_OPEN_H

#include "tools/base/error.h"
#include "tools/perf_events/event.h"

#include <sys/types.h>

/* perf_event_open, closed on exec. -1 with errno set. */
int event_open(const struct perf_event_attr *attributes, pid_t pid, int cpu);

/* Tries to count it in this process, if need be in user code only. 0, or the kernel's errno. */
int event_probe(const struct event *event);

/* Whether the kernel has a driver for this CPU's counters; many virtual machines have none. */
bool has_hardware_counters(void);

/* Prints why opening `event` for `pid` (-1: the whole machine; 0: a command of ours) failed with
 * the errno `cause`, and the next step. Returns false. */
bool event_explain_refusal(const struct event *event, pid_t pid, int cause, struct error *error);

/* Before counting: false, after an error, if one cannot be counted here. Warns of stand-ins. */
bool events_check(const struct event_list *events, struct error *error);

/* What to try when perf_event_open fails with `cause` and kernel.perf_event_paranoid is not why. */
const char *event_denial_remedy(int cause);

#endif
