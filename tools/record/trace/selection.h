/* Keeps the records of the processes that the user leaves out of a recording. The machine never
 * hears of those, so nothing attaches to them, stores them or pushes them. */
#ifndef TOOLS_RECORD_TRACE_SELECTION_H
#define TOOLS_RECORD_TRACE_SELECTION_H

#include "tools/record/sampler/synthesize.h"
#include "tools/space/state.h"
#include "tools/target/process_rules.h"

struct selection {
    const struct process_rules *rules; /* or NULL to take all */
    struct word_map left;              /* by pid */
};

/* Judges a process anew. One that cannot be judged is left. */
bool selection_takes(struct selection *selection, uint32_t pid);

/* Whether the record is to be kept. If a process that was taken starts a program that is left,
 * `ending` gets the records that end it. */
bool selection_admits(struct selection *selection, const struct machine *machine,
                      const struct perf_record *record, const struct synthesizer *ending);

void selection_forget_ended(struct selection *selection);
void selection_free(struct selection *selection);

#endif
