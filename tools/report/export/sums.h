/* Samples added up by stack and labels, which is all that pprof and OTLP hold of them.
 * Their readers choose by endpoint, so where requests were sampled, the bursts stand for all. */
#ifndef TOOLS_REPORT_EXPORT_SUMS_H
#define TOOLS_REPORT_EXPORT_SUMS_H

#include "tools/formats/profile.h"

struct sum {
    const struct profile_sample *first;
    uint64_t count;
    uint64_t amount; /* of the periods */
};

/* All zeros is empty. */
struct sums {
    VECTOR(struct sum) all;
    struct word_map numbers;
    uint64_t count, amount; /* of them all */
    double count_carry, amount_carry;
};

/* Samples with one stack are added up if they have the same `owner`, which is below 2^31. */
void sums_add(struct sums *sums, const struct profile *profile, const struct profile_sample *sample,
              uint32_t owner);
void sums_free(struct sums *sums);

static inline uint64_t sums_mean_period(const struct sums *sums)
{
    return sums->count ? sums->amount / sums->count : 1;
}

/* The same for two samples exactly if their stacks read the same. */
static inline uint64_t sums_key(const struct profile *profile, const struct profile_sample *sample,
                                uint32_t owner)
{
    return word_of_pair(sample->stack, owner * 2 + profile_lacks_cut_mark(profile, sample->end));
}

#endif
