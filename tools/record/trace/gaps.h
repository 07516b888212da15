/* Tells of what a recording was asked for and cannot have, as soon as its records show that. */
#ifndef TOOLS_RECORD_TRACE_GAPS_H
#define TOOLS_RECORD_TRACE_GAPS_H

#include "tools/space/machine.h"

/* All zeros is a start. */
struct gaps {
    unsigned event_groups;    /* that were asked for */
    bool has_kernels_records; /* other samplers tell of mappings only once there is a sample */
    struct word_map in_exec;  /* the pids that have mapped nothing since their exec */
};

/* For each record but a sample, before the machine gets it. */
void gaps_follow(struct gaps *gaps, const struct machine *machine, const struct perf_record *record,
                 const struct warnings *warnings);

/* For each trace, once it has all its processes, and for each process that ends before. */
void gaps_check_process(const struct gaps *gaps, const struct process *process,
                        const struct warnings *warnings);

void gaps_free(struct gaps *gaps);

#endif
