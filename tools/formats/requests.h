/* The two stacks that a sample has in a profile that was recorded with --requests. */
#ifndef TOOLS_FORMATS_REQUESTS_H
#define TOOLS_FORMATS_REQUESTS_H

#include "tools/formats/profile.h"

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

#endif
