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
    profile->stacks_are_logical = true;
    return true;
}

double sample_request_weight(const struct profile_sample *sample)
{
    return sample->request_weight ? (sample->request_weight - 1) / REQUEST_WEIGHT_STEPS : 1;
}

void sample_set_request_weight(struct profile_sample *sample, double weight)
{
    sample->request_weight = (uint16_t)SMALLER(weight * REQUEST_WEIGHT_STEPS + 1.5, UINT16_MAX);
}

static bool is_wait(const struct profile *profile, const struct profile_sample *sample)
{
    return profile->events.items[sample->event].view == VIEW_AWAIT;
}

double sample_weighed_period(const struct profile *profile, const struct profile_sample *sample)
{
    double weight = is_wait(profile, sample) ? 1 : sample_request_weight(sample);
    return SMALLER((double)sample->period * weight, 0x1p63);
}

void profile_use_request_weights(struct profile *profile)
{
    size_t kept = 0;
    bool has_weights = false;
    vector_each (sample, &profile->samples) {
        double weight = is_wait(profile, sample) ? 1 : sample_request_weight(sample);
        has_weights |= weight != 1;
        if (weight != 1) {
            sample->period = (uint64_t)(sample_weighed_period(profile, sample) + 0.5);
            sample->request_weight = 0;
        }
        if (weight > 0)
            profile->samples.items[kept++] = *sample;
    }
    profile->samples.count = kept;
    if (has_weights)
        profile_compare_periods(profile);
}

void profile_drop_request_weights(struct profile *profile)
{
    vector_each (sample, &profile->samples) {
        double weight = sample_request_weight(sample);
        if (is_wait(profile, sample) && weight > 1)
            sample->period = (uint64_t)((double)sample->period / weight);
        sample->request_weight = 0;
    }
    vector_each (request, &profile->requests)
        request->weight = 0;
}
