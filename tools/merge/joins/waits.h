/* The samples of the off-CPU view. A wait is charged to the stack of the switch that began it, or
 * to one that `record` read while it lasted. Where the kernel chose among the waits, those without
 * a stack are left out, and the chosen ones weigh for them. */
#ifndef TOOLS_MERGE_JOINS_WAITS_H
#define TOOLS_MERGE_JOINS_WAITS_H

#include "tools/merge/joins/merger.h"

struct waits {
    struct sample_merger *merger;
    VECTOR(struct profile_sample) all;
};

/* Lists a wait that ended at `time`. `seen` has its thread, and its stack unless none is known. */
void waits_add(struct waits *waits, struct profile_sample seen, uint64_t time, uint64_t length);

/* Gives a listed wait the stack of a sample. */
void waits_set_stack(struct waits *waits, size_t place, const struct profile_sample *sample);

/* Warns that switches were not sampled, with the share of the waits that so have no stack. */
void waits_explain_missing_stacks(const struct waits *waits);

void waits_add_to_profile(struct waits *waits);

#endif
