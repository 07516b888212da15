#include "tools/merge/joins/label_timeline.h"

#include "tools/formats/labels.h"

#include <inttypes.h>
#include <stdio.h>

struct moment {
    uint64_t time;
    uint32_t *labels;
};

struct labelled_thread {
    VECTOR(struct moment) moments;
    bool is_sorted;
    size_t done;
    uint32_t keys_set, numbers; /* a bit for each key */
    bool has_lost;
    char values[JITAGENT_MAX_LABEL_KEYS][JITAGENT_MAX_LABEL_VALUE + 1];
};

void label_timeline_expect(struct label_timeline *timeline, uint32_t tid, uint64_t time,
                           uint32_t *labels)
{
    struct labelled_thread *thread = pointer_map_get(&timeline->threads, tid);
    if (!thread)
        pointer_map_put(&timeline->threads, tid, thread = allocate(1, sizeof *thread));
    vector_push(&thread->moments, (struct moment){time, labels});
}

/* A process only ever adds keys. */
void label_timeline_use_keys(struct label_timeline *timeline, const struct label_batch *batch)
{
    for (uint32_t i = 0; !batch->is_malformed && i < batch->head.key_count; i++)
        timeline->keys[i] = timeline->keys[i] ? timeline->keys[i] : copy_string(batch->keys[i]);
}

static uint32_t present_set(struct label_timeline *timeline, const struct labelled_thread *thread)
{
    uint32_t set = thread->has_lost ? labels_unknown(timeline->profile) : 0;
    for (unsigned key = 0; key < JITAGENT_MAX_LABEL_KEYS; key++) {
        if (!(thread->keys_set & 1U << key))
            continue;
        char decimal[24];
        uint64_t number;
        memcpy(&number, thread->values[key], sizeof number);
        snprintf(decimal, sizeof decimal, "%" PRIu64, number);
        set = labels_with(timeline->profile, set, timeline->keys[key],
                          thread->numbers & 1U << key ? decimal : thread->values[key]);
    }
    return set;
}

static void label_until(struct label_timeline *timeline, struct labelled_thread *thread,
                        uint64_t time)
{
    if (!thread->is_sorted)
        vector_sort(&thread->moments, compare_first_word);
    thread->is_sorted = true;
    const struct moment *moments = thread->moments.items;
    if (thread->done == thread->moments.count || moments[thread->done].time >= time)
        return;
    uint32_t set = present_set(timeline, thread);
    while (thread->done < thread->moments.count && moments[thread->done].time < time)
        *moments[thread->done++].labels = set;
}

void label_timeline_apply(struct label_timeline *timeline, uint32_t tid,
                          const struct label_entry *entry)
{
    struct labelled_thread *thread = pointer_map_get(&timeline->threads, tid);
    unsigned kind = entry->head.kind;
    if (!thread)
        return;
    label_until(timeline, thread, entry->head.time);
    if (kind == JITAGENT_ENTRY_TEXT || kind == JITAGENT_ENTRY_NUMBER) {
        uint32_t bit = 1U << entry->head.key;
        char *value = thread->values[entry->head.key];
        thread->keys_set |= bit;
        thread->numbers = (thread->numbers & ~bit) | (kind == JITAGENT_ENTRY_NUMBER ? bit : 0);
        memcpy(value, entry->data.data, entry->data.size);
        value[entry->data.size] = '\0';
    } else if (kind == JITAGENT_ENTRY_REMOVE) {
        thread->keys_set &= ~(1U << entry->head.key);
    } else if (kind == JITAGENT_ENTRY_CLEAR || kind == JITAGENT_ENTRY_LOST) {
        thread->keys_set = 0;
        thread->has_lost = kind == JITAGENT_ENTRY_LOST;
    }
}

void label_timeline_clear(struct label_timeline *timeline, uint64_t time)
{
    pointer_map_each (struct labelled_thread, thread, &timeline->threads) {
        label_until(timeline, thread, time);
        thread->keys_set = 0;
        thread->has_lost = false;
    }
}

void label_timeline_doubt(struct label_timeline *timeline, uint64_t start, uint64_t end)
{
    if (start < end)
        vector_push(&timeline->unknown, (struct unknown_span){start, end});
}

static void apply_doubts(struct label_timeline *timeline, const struct labelled_thread *thread)
{
    vector_each (span, &timeline->unknown) {
        size_t i = span->start ? vector_count_at_most(&thread->moments, span->start - 1) : 0;
        for (; i < thread->moments.count && thread->moments.items[i].time < span->end; i++)
            *thread->moments.items[i].labels = labels_unknown(timeline->profile);
    }
}

size_t label_timeline_finish(struct label_timeline *timeline)
{
    size_t unknown = 0;
    label_timeline_clear(timeline, UINT64_MAX);
    pointer_map_each (struct labelled_thread, thread, &timeline->threads) {
        apply_doubts(timeline, thread);
        vector_each (moment, &thread->moments)
            unknown += labels_are_unknown(timeline->profile, *moment->labels);
        vector_free(&thread->moments);
        free(thread);
    }
    for (size_t i = 0; i < COUNT_OF(timeline->keys); i++)
        free(timeline->keys[i]);
    word_map_free(&timeline->threads);
    vector_free(&timeline->unknown);
    return unknown;
}
