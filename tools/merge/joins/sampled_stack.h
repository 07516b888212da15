/* From a sample's call chain, or its copy of the stack, to the frames of a profile. */
#ifndef TOOLS_MERGE_JOINS_SAMPLED_STACK_H
#define TOOLS_MERGE_JOINS_SAMPLED_STACK_H

#include "tools/merge/joins/merger.h"

/* Fills the merger's `frames`, and returns how the stack ends. */
enum stack_end sampled_stack_name(struct sample_merger *merger, const struct process *process,
                                  const struct perf_record *record);

/* Takes a PERF_RECORD_KSYMBOL, which names a BPF program or a trampoline while it lasts. */
void sampled_stack_note_kernel_code(struct sample_merger *merger, const struct perf_record *record);

#endif
