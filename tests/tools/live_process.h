/* Gives a machine the mappings that a running process has now. */
#ifndef TESTS_TOOLS_LIVE_PROCESS_H
#define TESTS_TOOLS_LIVE_PROCESS_H

#include "tools/record/ring.h"
#include "tools/record/running_process.h"
#include "tools/space/machine.h"

#include <stdio.h>

static inline void apply_description(void *machine, struct cursor bytes)
{
    const struct perf_event_attr attributes = {.sample_type = RING_COMMON_FIELDS,
                                               .sample_id_all = 1};
    struct perf_record record;
    if (perf_record_parse(&record, bytes, &attributes))
        machine_apply(machine, &record);
}

static inline struct process *read_live_process(struct machine *machine, uint32_t pid)
{
    process_describe((pid_t)pid, 0, apply_description, machine);
    code_sources_scan(&machine->sources);
    return machine_thread_at(machine, pid, pid, UINT64_MAX)->process;
}

#endif
