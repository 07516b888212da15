/* Replays a recording's records and adds each sample, with its named stack, to a profile. */
#ifndef TOOLS_MERGE_JOINS_SAMPLES_H
#define TOOLS_MERGE_JOINS_SAMPLES_H

#include "tools/merge/joins/merger.h"

/* Zero the merger and set `machine`'s directories first. */
void sample_merger_init(struct sample_merger *merger, struct profile *profile);

/* A perf_record_handler. */
void sample_merger_take(void *context, const struct perf_record *record, struct error *error);

void sample_merger_note_time(struct sample_merger *merger, uint64_t time);

/* Completes the profile once all records are in. */
void sample_merger_finish(struct sample_merger *merger, struct error *error);
void sample_merger_free(struct sample_merger *merger);

#endif
