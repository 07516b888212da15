/* Tells the user why a planned event could not be opened, and what to do. */
#ifndef TOOLS_RECORD_PERF_REFUSAL_H
#define TOOLS_RECORD_PERF_REFUSAL_H

#include "tools/record/perf/sampling_plan.h"

/* `cause` is the errno. Returns false. */
bool explain_refusal(const struct planned_event *planned, struct target target, int cause,
                     struct error *error);

#endif
