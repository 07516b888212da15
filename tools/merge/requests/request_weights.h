/* Weighs what the bursts saw, so that it also stands for the rests between them.
 *
 * The end of a burst cuts long requests more often than short ones. So one that was cut hands its
 * weight to those of its endpoint that were seen for longer, as in the estimator of Kaplan and
 * Meier. The samples and waits of a request have its weight. Other waits go by their method. */
#ifndef TOOLS_MERGE_REQUESTS_REQUEST_WEIGHTS_H
#define TOOLS_MERGE_REQUESTS_REQUEST_WEIGHTS_H

#include "tools/merge/requests/task_graph.h"

/* Sets `weight` in all requests and waits. A request that was cut keeps a weight only if none of
 * its endpoint was seen for longer. */
void request_weights_set(struct task_graph *graph);

/* Sets `request_weight` in the samples of processes that rested, once they have their labels. */
void request_weights_give_to_samples(const struct task_graph *graph);

static inline double weight_of_request(const struct served_request *request)
{
    return request->cut ? 0 : request->weight;
}

#endif
