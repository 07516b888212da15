#include "tools/report/export/sums.h"

#include "tools/formats/requests.h"

/* What rounding leaves goes to the next sample, or many small weights would all err one way. */
static uint64_t round_and_carry(double value, double *carry)
{
    uint64_t whole = (uint64_t)LARGER(value + *carry + 0.5, 0);
    *carry += value - (double)whole;
    return whole;
}

void sums_add(struct sums *sums, const struct profile *profile, const struct profile_sample *sample,
              uint32_t owner)
{
    double weight = sample_request_weight(sample);
    if (weight == 0)
        return;
    uint64_t count = 1 + (uint64_t)sample->repeats;
    uint64_t amount = sample->period;
    if (weight != 1) {
        count = round_and_carry((double)count * weight, &sums->count_carry);
        amount = round_and_carry(sample_weighed_period(profile, sample), &sums->amount_carry);
    }
    uint64_t key = sums_key(profile, sample, owner);
    uint64_t number = word_map_get(&sums->numbers, key);
    vector_reserve(&sums->all, 1);
    if (!number) {
        vector_push(&sums->all, (struct sum){.first = sample});
        word_map_put(&sums->numbers, key, number = sums->all.count);
    }
    sums->all.items[number - 1].count += count;
    sums->all.items[number - 1].amount += amount;
    sums->count += count;
    sums->amount += amount;
}

void sums_free(struct sums *sums)
{
    vector_free(&sums->all);
    word_map_free(&sums->numbers);
}
