/* Samples without perf_event: a library in each process has CPU timers interrupt its threads. */
#ifndef TOOLS_RECORD_TIMER_SAMPLER_H
#define TOOLS_RECORD_TIMER_SAMPLER_H

#include "common/runtimes.h"
#include "tools/record/sampler/sampler.h"
#include "tools/record/sampler/sampling_options.h"
#include "tools/target/libraries.h"

#include <sys/types.h>

/* For a command that is yet to be prepared with `variables`; they have the agent already, so that
 * the timer's library starts first. Both return NULL after an error. */
struct sampler *timer_sampler_for_command(struct variables *variables,
                                          const struct sampling_options *options);

/* Only a .NET process can be made to load the library while it runs. `runtime` is the one
 * that it has, or NULL. */
struct sampler *timer_sampler_for_process(pid_t pid, const struct runtime *runtime,
                                          const struct sampling_options *options);

#endif
