/* Adds the runtime events of the code logs to a profile: all of them to its table of events, and
 * allocations, exceptions and waits for locks also as the samples of their views. */
#ifndef TOOLS_MERGE_JOINS_RUNTIME_EVENTS_H
#define TOOLS_MERGE_JOINS_RUNTIME_EVENTS_H

#include "tools/space/machine.h"

struct sample_merger;

struct runtime_events *runtime_events_create(struct sample_merger *merger);

/* For the machine's observer. A compilation becomes an event called "jit". */
void runtime_events_take(struct runtime_events *events, struct thread *thread,
                         const struct code_record *record);
void runtime_events_take_compilation(struct runtime_events *events, struct thread *thread,
                                     const struct code_record *record);
void runtime_events_end_process(struct runtime_events *events, const struct process *process);

/* Once every process has ended. */
void runtime_events_finish(struct runtime_events *events);
void runtime_events_free(struct runtime_events *events);

#endif
