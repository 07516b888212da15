#include "tools/formats/requests.h"

bool profile_has_logical_stacks(const struct profile *profile)
{
    vector_each (event, &profile->events) {
        if (event->view == VIEW_AWAIT)
            return true;
    }
    return false;
}

bool profile_use_logical_stacks(struct profile *profile, struct error *error)
{
    if (!profile_has_logical_stacks(profile))
        return error_set(error, "the profile has no logical stacks; record a program on .NET 8 or "
                                "later with --requests");
    vector_each (sample, &profile->samples)
        *sample = sample_logical(sample);
    return true;
}
