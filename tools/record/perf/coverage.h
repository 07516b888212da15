/* Chooses how a plan's clock covers the target at the least cost to it, and keeps it covered while
 * processes and CPUs come and go. */
#ifndef TOOLS_RECORD_PERF_COVERAGE_H
#define TOOLS_RECORD_PERF_COVERAGE_H

#include "tools/record/perf/kernel_filter.h"
#include "tools/record/perf/members.h"
#include "tools/record/perf/thread_clock.h"
#include "tools/record/perf/wait_program.h"
#include "tools/record/sampler/synthesize.h"

struct coverage {
    struct target target;
    struct members members;
    struct kernel_filter filter;
    struct wait_program waits;
    struct thread_clock thread_clock;
    uint64_t next_check;
    uint64_t next_catch_up; /* with what new threads have mapped before they had their rings */
    bool has_new_threads, has_new_process;
    bool has_ended;
    bool has_missed_mappings; /* on a CPU that had no events yet */
};

/* Changes the plan, before its events are opened. Returns what it chose, in words for the user, or
 * NULL if the options left no choice. */
const char *coverage_choose(struct coverage *coverage, struct sampling_plan *plan,
                            struct target target);

/* As `wait` in sampler.h. */
bool coverage_wait(struct coverage *coverage, struct open_events *events, int descriptor,
                   int milliseconds, const struct warnings *warnings);

/* After a drain: makes up the records that the events have missed. */
void coverage_catch_up(struct coverage *coverage, const struct synthesizer *synthesizer);

/* False for another process's record. It gives a sample its weight, and may first make up the
 * records that have to come before it. */
bool coverage_admit(struct coverage *coverage, struct open_events *events,
                    const struct open_event *source, struct perf_record *record,
                    const struct synthesizer *synthesizer);

void coverage_free(struct coverage *coverage);

#endif
