/* Finds the CPU time that the target's clocks have counted and no sample stands for: that of
 * threads which end within a period, of a kernel that we may not sample, of samples that were lost.
 *
 * Each living process has an account. It includes the children that it has waited for, as the
 * kernel's does, so processes that come and go between two readings are counted too. */
#ifndef TOOLS_RECORD_TRACE_UNSAMPLED_TIME_H
#define TOOLS_RECORD_TRACE_UNSAMPLED_TIME_H

#include "tools/base/hash.h"
#include "tools/base/memory.h"
#include "tools/record/sampler/synthesize.h"

struct cpu_account;

/* Zero it and set the first two. Times are nanoseconds. */
struct unsampled_time {
    uint64_t period; /* of the sampler's first event; with 0, nothing is done */
    bool has_chains; /* that event's samples have */
    VECTOR(struct cpu_account *) accounts; /* parents before their children */
    struct word_map by_pid;
    uint64_t read_at, judged_at;
    bool has_reading; /* that is yet to be judged */
};

/* A process that `was_running` counts from the next reading on. */
void unsampled_time_add_process(struct unsampled_time *time, uint32_t pid, bool was_running);

/* For forks, and for samples of the first event. */
void unsampled_time_follow(struct unsampled_time *time, const struct perf_record *record);

/* Call these two before and after the records up to a moment are taken in. The second hands over
 * samples marked PERF_OWN_UNSAMPLED for what is missing beyond chance. At the very end, set
 * `is_last`. */
void unsampled_time_read_clocks(struct unsampled_time *time, bool is_last);
void unsampled_time_judge(struct unsampled_time *time, const struct synthesizer *synthesizer,
                          bool is_last);

/* For a process that we have waited for ourselves: all that it and its children have used. */
void unsampled_time_take_total(struct unsampled_time *time, uint32_t pid, uint64_t total);

void unsampled_time_free(struct unsampled_time *time);

#endif
