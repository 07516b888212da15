/* Samples a process with its threads and children, or the whole machine, with perf_event. */
#ifndef TOOLS_RECORD_PERF_SAMPLER_H
#define TOOLS_RECORD_PERF_SAMPLER_H

#include "tools/record/sampler/sampler.h"
#include "tools/record/sampler/sampling_options.h"
#include "tools/target/target.h"

/* NULL after an error that gives the cause and its remedy. */
struct sampler *perf_sampler_open(struct target target, const struct sampling_options *options);

#endif
