/* Turns what the timer library wrote into the records that the kernel would have given. Any
 * sampled process can write anything there, so none of it is trusted. */
#ifndef TOOLS_RECORD_TIMER_PROCESSES_H
#define TOOLS_RECORD_TIMER_PROCESSES_H

#include "agent/timer/shared_ring.h"
#include "tools/base/hash.h"
#include "tools/base/range_map.h"
#include "tools/record/sampler/synthesize.h"

/* The recorder finds this out by itself, since a process may be killed. */
enum {
    TIMER_PROCESS_EXIT = 100
};

struct timer_process {
    uint32_t pid;
    uint32_t image;
    struct word_map threads;   /* those that were announced, to a hash of their name */
    struct range_map mappings; /* likewise, with the hash of what is mapped as `extra` */

    /* Most short processes are never sampled, so the first list of mappings waits until it counts.
     */
    bool needs_mappings;
    struct cursor first_mappings; /* owns its data */
    uint64_t first_mappings_time;

    /* For the sampler. */
    uint64_t mappings_time; /* samples until then have had their mappings */
    uint64_t memory_summary;
    bool has_exit_pending;
};

struct timer_processes {
    struct word_map by_pid;
    uint64_t period;
    bool were_running;     /* so that the first record of one is no exec */
    uint64_t sampled_time; /* the CPU time that all samples stand for */
};

/* The process that the record is of, which is announced if it is new; NULL if the record is of an
 * image that is gone. */
struct timer_process *timer_processes_find(struct timer_processes *processes,
                                           const struct synthesizer *synthesizer,
                                           const struct timer_record *record);

/* `returns` are those of a sample's slot. */
void timer_processes_take(struct timer_processes *processes, const struct synthesizer *synthesizer,
                          const struct timer_record *record, struct cursor data,
                          struct cursor returns);

void timer_processes_free(struct timer_processes *processes);

#endif
