#include "tools/report/export/sums.h"

void sums_add(struct sums *sums, const struct profile *profile, const struct profile_sample *sample,
              uint32_t owner)
{
    uint64_t key = sums_key(profile, sample, owner);
    uint64_t number = word_map_get(&sums->numbers, key);
    vector_reserve(&sums->all, 1);
    if (!number) {
        vector_push(&sums->all, (struct sum){.first = sample});
        word_map_put(&sums->numbers, key, number = sums->all.count);
    }
    sums->all.items[number - 1].count += 1 + (uint64_t)sample->repeats;
    sums->all.items[number - 1].amount += sample->period;
    sums->count += 1 + (uint64_t)sample->repeats;
    sums->amount += sample->period;
}

void sums_free(struct sums *sums)
{
    vector_free(&sums->all);
    word_map_free(&sums->numbers);
}
