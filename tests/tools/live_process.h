/* Gives a machine the mappings that a running process has now. */
#ifndef TESTS_TOOLS_LIVE_PROCESS_H
#define TESTS_TOOLS_LIVE_PROCESS_H

#include "tools/record/sampler/synthesize.h"
#include "tools/space/machine.h"

#include <stdio.h>

static inline void apply_description(void *machine, const struct perf_record *record)
{
    machine_apply(machine, record);
}

static inline struct process *read_live_process(struct machine *machine, uint32_t pid)
{
    synthesize_process(&(struct synthesizer){apply_description, machine, 0, 0}, (pid_t)pid);
    code_sources_scan(&machine->sources);
    return machine_thread_at(machine, pid, pid, UINT64_MAX)->process;
}

#endif
