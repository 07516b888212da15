/* Samples without perf_event: a library in each process has CPU timers interrupt its threads. */
#ifndef TOOLS_RECORD_TIMER_SAMPLER_H
#define TOOLS_RECORD_TIMER_SAMPLER_H

#include "tools/record/sampler/sampler.h"

extern const struct sampler_kind timer_sampler_kind;

#endif
