/* Makes up the records that the kernel would have written, for what it did not tell us of. */
#ifndef TOOLS_RECORD_MADE_RECORDS_H
#define TOOLS_RECORD_MADE_RECORDS_H

#include "tools/formats/perf_reader.h"
#include "tools/space/machine.h"

#include <sys/types.h>

/* The records have the trailer of RING_COMMON_FIELDS. */
struct record_maker {
    perf_record_handler *handler;
    void *context;
    uint64_t id;   /* of any event in the recording */
    uint64_t time; /* 0 for what was there before the recording */
};

void make_name_record(const struct record_maker *maker, pid_t pid, pid_t tid, const char *name,
                      bool is_exec);

/* For an executable mapping, with the build id that it has. */
void make_mapping_record(const struct record_maker *maker, pid_t pid,
                         const struct perf_mapping *mapping);

/* The same, with the build id of the file that the process sees at that path now. */
void make_live_mapping_record(const struct record_maker *maker, pid_t pid,
                              const struct perf_mapping *mapping);

/* `type` is PERF_RECORD_FORK or PERF_RECORD_EXIT. */
void make_task_record(const struct record_maker *maker, uint32_t type, pid_t pid, pid_t tid,
                      pid_t parent_pid, pid_t parent_tid);

/* Hands over `sample` with bytes that hold RING_COMMON_FIELDS, and the maker's id among them. */
void make_sample_record(const struct record_maker *maker, struct perf_record sample);

void make_lost_record(const struct record_maker *maker, uint64_t count);
void make_lost_switches_record(const struct record_maker *maker, uint64_t count);

/* The names of a running process's threads and its executable mappings, from /proc. */
void make_process_records(const struct record_maker *maker, pid_t pid);

/* The same for every process that is alive in `machine`, which the handler must leave alone. */
void make_machine_records(const struct record_maker *maker, const struct machine *machine);

#endif
