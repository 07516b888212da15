#include "tools/merge/logs_alone.h"

#include "tools/merge/joins/samples.h"

struct log {
    uint64_t created;
    uint32_t pid;
};

/* As if the process had been seen to start, with code anywhere in its memory. */
static void start_process(struct machine *machine, struct log log)
{
    struct perf_record record = {
        .type = PERF_RECORD_COMM,
        .misc = PERF_RECORD_MISC_COMM_EXEC | PERF_RECORD_MISC_USER,
        .pid = log.pid,
        .tid = log.pid,
        .time = log.created - 1,
        .name = "",
    };
    machine_apply(machine, &record);
    record.type = PERF_RECORD_MMAP;
    record.mapping =
        (struct perf_mapping){.size = UINT64_C(1) << 56, .executable = true, .path = "//anon"};
    machine_apply(machine, &record);
}

bool merge_logs_alone(const char *directory, struct profile *profile, struct error *error)
{
    profile_init(profile);
    struct sample_merger *merger = allocate(1, sizeof *merger);
    sample_merger_init(merger, profile);
    struct machine *machine = &merger->machine;
    code_sources_add_directory(&machine->sources, directory);
    code_sources_scan(&machine->sources);

    VECTOR(struct log) logs = {0};
    pointer_map_each (struct code_source, source, &machine->sources.by_pid) {
        for (; source; source = source->next) {
            if (source->format == SOURCE_LOG && source->created &&
                code_sources_next_segment(&machine->sources, source, 0, 0) == source)
                vector_push(&logs, (struct log){source->created, source->pid});
        }
    }
    vector_sort(&logs, compare_first_word);
    vector_each (log, &logs) {
        sample_merger_note_time(merger, log->created);
        start_process(machine, *log);
    }
    machine->end_time = UINT64_MAX;
    sample_merger_finish(merger, error);
    bool has_logs = logs.count > 0;
    vector_free(&logs);
    sample_merger_free(merger);
    free(merger);
    return has_logs ||
           error_set(error,
                     "%s is neither a trace nor a directory of code logs; make one with "
                     "'jitagent record --events all'",
                     directory);
}
