/* Replays a recording's records and adds each sample, with its named stack, to a profile. */
#ifndef TOOLS_MERGE_JOINS_SAMPLES_H
#define TOOLS_MERGE_JOINS_SAMPLES_H

#include "tools/base/error.h"
#include "tools/formats/perf_header.h"
#include "tools/merge/joins/runtime_events.h"
#include "tools/merge/joins/schedule.h"
#include "tools/merge/joins/tracepoints.h"
#include "tools/merge/names/frame_cache.h"
#include "tools/merge/names/symbolizer.h"
#include "tools/unwind/unwinder.h"

struct compilation {
    uint64_t end;
    uint64_t start;
};

/* Zero it, set `machine`'s directories, and call `sample_merger_init`. */
struct sample_merger {
    struct profile *profile;
    struct perf_header header;
    struct machine machine;
    struct symbolizer symbolizer;
    struct rules *rules;
    struct walk walk;
    struct frame_cache cache;
    VECTOR(uint32_t) frames;          /* of the current sample, leaf first */
    struct word_map compilations;     /* by tid */
    struct word_map has_unknown_code; /* by profile process */
    char *blocker;                    /* what `record` saw keeping a plugin out, or NULL */
    bool without_agent;               /* `record` was told not to load it */
    struct strings explained;
    const char *vmlinux;             /* the kernel's ELF file, or NULL */
    VECTOR(uint16_t) event_numbers;  /* the profile's, or 0, for each of the header's events */
    struct tracepoints *tracepoints; /* NULL unless it has one */
    struct schedule *schedule;
    struct runtime_events *runtime_events;
};

void sample_merger_init(struct sample_merger *merger, struct profile *profile);

/* A perf_record_handler. */
void sample_merger_take(void *context, const struct perf_record *record, struct error *error);

/* For other readers: adds a sample whose stack is `frames`, and empties those. */
void sample_merger_add(struct sample_merger *merger, struct thread *thread,
                       struct profile_sample sample);

/* The node of a stack that is given leaf first, with `leaf_frame` inside it unless that is 0. `end`
 * is an enum stack_end, and changes if the stack has to be cut. Call it only between samples. */
uint32_t sample_merger_stack(struct sample_merger *merger, struct thread *thread,
                             const uint64_t *return_addresses, size_t count, uint32_t leaf_frame,
                             uint8_t *end);

/* The thread's number in the profile, with its names brought up to date. */
uint32_t sample_merger_thread(struct sample_merger *merger, struct thread *thread);
void sample_merger_note_time(struct sample_merger *merger, uint64_t time);

/* Completes the profile once all records are in. */
void sample_merger_finish(struct sample_merger *merger, struct error *error);
void sample_merger_free(struct sample_merger *merger);

#endif
