/* Finds out whether this user may sample with perf_event on this machine. */
#ifndef TOOLS_RECORD_PERF_PROBE_H
#define TOOLS_RECORD_PERF_PROBE_H

#include "tools/record/sampler/sampler.h"

bool perf_event_is_refused(struct refusal *refusal);

/* Whether we may open events on whole CPUs, and use eBPF. */
bool may_filter_each_cpu(void);

#endif
