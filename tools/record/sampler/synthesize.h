/* Makes up the records that the kernel would have written, for what it did not tell us of. */
#ifndef TOOLS_RECORD_SAMPLER_SYNTHESIZE_H
#define TOOLS_RECORD_SAMPLER_SYNTHESIZE_H

#include "tools/formats/perf_reader.h"
#include "tools/space/machine.h"

#include <sys/types.h>

/* The records have the trailer of SAMPLE_COMMON_FIELDS. */
struct synthesizer {
    perf_record_handler *handler;
    void *context;
    uint64_t id;   /* of any event in the recording */
    uint64_t time; /* 0 for what was there before the recording */
};

void synthesize_name(const struct synthesizer *synthesizer, pid_t pid, pid_t tid, const char *name,
                     bool is_exec);

/* For an executable mapping, with the build id that it has. */
void synthesize_mapping(const struct synthesizer *synthesizer, pid_t pid,
                        const struct perf_mapping *mapping);

/* The same, with the build id of the file that the process sees at that path now. */
void synthesize_live_mapping(const struct synthesizer *synthesizer, pid_t pid,
                             const struct perf_mapping *mapping);

/* `type` is PERF_RECORD_FORK or PERF_RECORD_EXIT. */
void synthesize_task(const struct synthesizer *synthesizer, uint32_t type, pid_t pid, pid_t tid,
                     pid_t parent_pid, pid_t parent_tid);

/* Hands over `sample` with bytes that hold SAMPLE_COMMON_FIELDS, and the synthesizer's id among
 * them.
 */
void synthesize_sample(const struct synthesizer *synthesizer, struct perf_record sample);

void synthesize_lost(const struct synthesizer *synthesizer, uint64_t count);
void synthesize_lost_switches(const struct synthesizer *synthesizer, uint64_t count);

/* The names of a running process's threads and its executable mappings, from /proc. */
void synthesize_process(const struct synthesizer *synthesizer, pid_t pid);

/* The same for every process that is alive in `machine`, which the handler must leave alone. */
void synthesize_machine(const struct synthesizer *synthesizer, const struct machine *machine);

#endif
