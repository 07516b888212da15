/* What all joins share: the machine as it is at one moment, the profile, and the way from addresses
 * to a named stack. */
#ifndef TOOLS_MERGE_JOINS_MERGER_H
#define TOOLS_MERGE_JOINS_MERGER_H

#include "tools/base/range_map.h"
#include "tools/formats/perf_header.h"
#include "tools/merge/joins/deferred_chains.h"
#include "tools/merge/joins/task_clock.h"
#include "tools/merge/joins/tracepoints.h"
#include "tools/merge/lines/inlined_callers.h"
#include "tools/merge/lines/source_maps.h"
#include "tools/merge/names/frame_cache.h"
#include "tools/merge/names/symbolizer.h"
#include "tools/unwind/unwinder.h"

/* Facts of the thread, or with `thread` 0 of any, are missing from `time` on. */
#define THREAD_FACTS_LOST 256

/* What a call of `jitagent_fact` told. */
struct thread_fact {
    uint32_t process, thread; /* numbers in the profile */
    uint64_t time;
    unsigned type;
    struct cursor data; /* valid during the call */
};

struct sample_merger {
    struct profile *profile;
    struct warnings warnings;
    struct perf_header header;
    struct machine machine;
    struct symbolizer symbolizer;
    struct inlined_callers inlined_callers;
    struct source_maps source_maps;
    struct rules *rules;
    struct walk walk;
    struct deferred_chains deferred;
    struct range_map kernel_code; /* what the kernel compiled; `extra` is its frame */
    struct word_map counts;       /* the last that samples have read, by counter */
    struct frame_cache cache;
    VECTOR(uint32_t) frames;          /* of the current sample, leaf first */
    struct word_map has_unknown_code; /* by profile process */
    char *blocker;                    /* what `record` saw keeping a plugin out, or NULL */
    bool without_agent;               /* `record` was told not to load it */
    struct strings explained;
    uint32_t unsampled_stack;
    struct word_map unsampled_threads; /* by profile process */
    const char *trace;                 /* the directory that is being merged, or NULL */
    const char *vmlinux;               /* the kernel's ELF file, or NULL */
    struct counted_time scheduled;
    VECTOR(uint16_t) event_numbers;  /* the profile's, or 0, for each of the header's events */
    struct tracepoints *tracepoints; /* NULL unless it has one */
    VECTOR(void *) joins;            /* the state of each */
    void (*tell_fact)(struct sample_merger *, const struct thread_fact *); /* to each of them */
};

/* For other readers: adds a sample whose stack is `frames`, and empties those. */
void sample_merger_add(struct sample_merger *merger, struct thread *thread,
                       struct profile_sample sample);

/* The node of a stack that is given leaf first, with any of `frames` inside it. `end`
 * is an enum stack_end, and changes if the stack has to be cut. Call it only between samples. */
uint32_t sample_merger_stack(struct sample_merger *merger, struct thread *thread,
                             const uint64_t *return_addresses, size_t count, uint8_t *end);

/* The thread's number in the profile, with its names brought up to date. */
uint32_t sample_merger_thread(struct sample_merger *merger, struct thread *thread);
/* Adds the user frames of `walk` to `frames`. Those from `first_caller` on are return addresses. */
void sample_merger_name_walk(struct sample_merger *merger, const struct process *process,
                             size_t first_caller);

/* What `frame`, of the call that ends at `address`, becomes as the caller of the last of `frames`.
 */
uint32_t sample_merger_caller(struct sample_merger *merger, const struct process *process,
                              uint64_t address, uint32_t frame);

/* Gives the sample its thread, and `frames` as its stack. */
void sample_merger_complete(struct sample_merger *merger, struct thread *thread,
                            struct profile_sample *sample);

/* NULL if we do not hold it. A perf that was killed names none, and takes it for its own too. */
static inline const struct arch *arch_of(const struct perf_header *header)
{
    return header->architecture ? arch_named(header->architecture) : arch_of_host();
}

#endif
