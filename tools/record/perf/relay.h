/* Empties the kernel's rings of samples into larger ones, each on a thread of its own.
 *
 * An ordinary user's ring holds some 30 whole copies. A thread that has worked for milliseconds may
 * wait longer than that for its next turn, but one that only copies gets it soon. */
#ifndef TOOLS_RECORD_PERF_RELAY_H
#define TOOLS_RECORD_PERF_RELAY_H

#include "tools/record/perf/open_events.h"

struct relay;

/* All samples have to be of the plan's first event. From now on `events->rings` are read from the
 * larger ones, where a copy of the stack has no spare room. NULL if nothing has changed. */
struct relay *relay_start(struct open_events *events);

/* These accept NULL. Call the first before a drain, and the second before closing the events. */
void relay_catch_up(struct relay *relay);
void relay_end(struct relay *relay);

#endif
