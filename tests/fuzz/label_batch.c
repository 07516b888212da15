#include "tests/fuzz/fuzz.h"

#include "tools/formats/labels.h"
#include "tools/merge/joins/label_timeline.h"

static void fuzz(struct cursor input)
{
    uint32_t sets[8] = {0};
    struct profile profile;
    profile_init(&profile);
    struct label_timeline timeline = {.profile = &profile};
    for (uint32_t i = 0; i < COUNT_OF(sets); i++)
        label_timeline_expect(&timeline, i % 2, i, &sets[i]);
    struct label_batch batch;
    label_batch_open(&batch, input);
    label_timeline_use_keys(&timeline, &batch);
    for (struct label_entry entry; label_batch_next(&batch, &entry);)
        label_timeline_apply(&timeline, entry.tid, &entry);
    label_timeline_finish(&timeline);
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        fputs(labels_shown_value(&profile, sets[i], LABEL_ENDPOINT), nowhere());
    profile_free(&profile);
}
