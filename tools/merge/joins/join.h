/* A join adds one kind of fact over time to the profile. It is one file here, and one row of the
 * table in samples.c. */
#ifndef TOOLS_MERGE_JOINS_JOIN_H
#define TOOLS_MERGE_JOINS_JOIN_H

#include "tools/merge/joins/merger.h"

/* Each function is optional. They get what `create` returned, or the merger if there is none. */
struct join {
    void *(*create)(struct sample_merger *merger);

    /* From the recording: each of the header's events in turn, each sample with what the merge made
     * of it, and the records that are neither samples nor mappings. */
    void (*add_event)(void *state, size_t event);
    void (*take_sample)(void *state, const struct perf_record *, const struct profile_sample *);
    void (*take_record)(void *state, const struct perf_record *);

    /* From the code logs. */
    void (*take_event)(void *state, struct thread *, const struct code_record *);
    void (*take_compilation)(void *state, struct thread *, const struct code_record *);
    /* In order within each thread, and also from before and after the recording. They come in the
     * `finish` of the labels' join, when the machine has no processes any more. */
    void (*take_fact)(void *state, const struct thread_fact *);

    void (*end_recording)(void *state); /* while the machine still has its threads */
    void (*end_process)(void *state, const struct process *);
    void (*finish)(void *state); /* once every process has ended */
    void (*destroy)(void *state);
};

#endif
