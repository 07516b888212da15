/* Takes no samples, for a recording of runtime events alone. It needs no perf_event, and so hears
 * of no process that starts later. */
#ifndef TOOLS_RECORD_IDLE_SAMPLER_H
#define TOOLS_RECORD_IDLE_SAMPLER_H

#include "tools/record/sampler/sampler.h"
#include "tools/target/target.h"

struct sampler *idle_sampler_open(struct target target, struct pid_list further);

#endif
