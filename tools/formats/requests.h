/* The two stacks that a sample has in a profile that was recorded with --requests, and its two
 * weights where requests were followed only in bursts. */
#ifndef TOOLS_FORMATS_REQUESTS_H
#define TOOLS_FORMATS_REQUESTS_H

#include "tools/formats/profile.h"

#define REQUEST_WEIGHT_STEPS 32.0 /* a sample's weight is a whole number of such parts of 1 */

/* The sample with its logical stack in place of its thread's. */
static inline struct profile_sample sample_logical(const struct profile_sample *sample)
{
    struct profile_sample logical = *sample;
    if (sample->logical_stack) {
        logical.stack = sample->logical_stack;
        logical.end = sample->logical_end;
    }
    return logical;
}

bool profile_has_logical_stacks(const struct profile *profile);

/* Does that to every sample. A profile without logical stacks is an error. */
bool profile_use_logical_stacks(struct profile *profile, struct error *error);

/* By how much it counts where only the samples of bursts can tell, as for an endpoint: 0 for those
 * of the rests. In the await view, which has no others, the period includes it. */
double sample_request_weight(const struct profile_sample *sample);
void sample_set_request_weight(struct profile_sample *sample, double weight);

/* Its period times that weight, in any view. */
double sample_weighed_period(const struct profile *profile, const struct profile_sample *sample);

/* Lets the samples of bursts stand for the others, which go. The weights move into the periods, so
 * that no later stage applies them again. */
void profile_use_request_weights(struct profile *profile);

/* For a look at single requests: each sample and wait stands for itself alone. */
void profile_drop_request_weights(struct profile *profile);

/* For how many it stands. */
static inline double request_weight(const struct profile_request *request)
{
    return request->weight > 0 ? request->weight : 1;
}

#endif
