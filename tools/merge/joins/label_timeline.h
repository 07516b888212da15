/* Gives the samples and runtime events of one process the labels that their threads had. Entries
 * stream by, and only the sets that something was sampled under get into the profile. */
#ifndef TOOLS_MERGE_JOINS_LABEL_TIMELINE_H
#define TOOLS_MERGE_JOINS_LABEL_TIMELINE_H

#include "tools/formats/label_batch.h"
#include "tools/formats/profile.h"

/* Zero it and set `profile`. Its tables of samples and events must not grow from then on. */
struct label_timeline {
    struct profile *profile;
    struct word_map threads; /* by tid */
    char *keys[JITAGENT_MAX_LABEL_KEYS];
    VECTOR(struct unknown_span {
        uint64_t start;
        uint64_t end;
    })
    unknown;
};

/* First, all that is to be labelled. */
void label_timeline_expect(struct label_timeline *timeline, uint32_t tid, uint64_t time,
                           uint32_t *labels);

void label_timeline_use_keys(struct label_timeline *timeline, const struct label_batch *batch);
void label_timeline_apply(struct label_timeline *timeline, uint32_t tid,
                          const struct label_entry *entry);

/* No thread has labels from `time` on. */
void label_timeline_clear(struct label_timeline *timeline, uint64_t time);

/* Nothing is known from `start` until `end`, whatever the entries say. */
void label_timeline_doubt(struct label_timeline *timeline, uint64_t start, uint64_t end);

/* Labels the rest and frees it. Gives how many have unknown labels. */
size_t label_timeline_finish(struct label_timeline *timeline);

#endif
