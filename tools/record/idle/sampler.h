/* Takes no samples, for a recording of runtime events alone. It needs no perf_event, and so hears
 * of no process that starts later. */
#ifndef TOOLS_RECORD_IDLE_SAMPLER_H
#define TOOLS_RECORD_IDLE_SAMPLER_H

#include "tools/record/sampler/sampler.h"

extern const struct sampler_kind idle_sampler_kind;

#endif
