/* Makes the samples of the await view. Each moment of a wait counts once, for the innermost await:
 * a task does not wait while a task that it awaits has code of its own under way. */
#ifndef TOOLS_MERGE_REQUESTS_AWAIT_SAMPLES_H
#define TOOLS_MERGE_REQUESTS_AWAIT_SAMPLES_H

#include "tools/merge/requests/logical_stacks.h"

/* The requests have their labels by now, and the waits their weights. */
void await_samples_add(struct task_graph *graph, struct logical_stacks *stacks);

#endif
