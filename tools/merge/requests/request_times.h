/* Splits the time of each request into the parts of enum request_part.
 *
 * CPU time is that of its samples, and the time at locks that of its lock events. While none of its
 * tasks runs, it waits for a pool thread if one of them is ready, and else it is blocked or awaits.
 * A GC pause counts where it holds up a task that runs or is ready. */
#ifndef TOOLS_MERGE_REQUESTS_REQUEST_TIMES_H
#define TOOLS_MERGE_REQUESTS_REQUEST_TIMES_H

#include "tools/merge/requests/task_graph.h"

void request_times_split(struct task_graph *graph);

#endif
