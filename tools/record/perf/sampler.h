/* Samples a process with its threads and children, or the whole machine, with perf_event. */
#ifndef TOOLS_RECORD_PERF_SAMPLER_H
#define TOOLS_RECORD_PERF_SAMPLER_H

#include "tools/record/sampler/sampler.h"

extern const struct sampler_kind perf_sampler_kind;

#endif
