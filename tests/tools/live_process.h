/* Gives a machine the mappings that a running process has now. */
#ifndef TESTS_TOOLS_LIVE_PROCESS_H
#define TESTS_TOOLS_LIVE_PROCESS_H

#include "tools/space/machine.h"

#include <stdio.h>

static inline struct process *read_live_process(struct machine *machine, uint32_t pid)
{
    char line[4096];
    snprintf(line, sizeof line, "/proc/%u/maps", pid);
    FILE *maps = fopen(line, "r");
    while (maps && fgets(line, sizeof line, maps)) {
        struct perf_record record = {.type = PERF_RECORD_MMAP2, .pid = pid, .tid = pid};
        char *rest;
        line[strcspn(line, "\n")] = '\0';
        record.mapping.start = strtoull(line, &rest, 16);
        record.mapping.size = strtoull(rest + 1, &rest, 16) - record.mapping.start;
        record.mapping.executable = rest[3] == 'x';
        record.mapping.offset = strtoull(rest + 6, &rest, 16);
        const char *path = strpbrk(rest, "/[");
        record.mapping.path = path ? path : "//anon";
        machine_apply(machine, &record);
    }
    if (maps)
        fclose(maps);
    code_sources_scan(&machine->sources);
    return machine_thread_at(machine, pid, pid, UINT64_MAX)->process;
}

#endif
