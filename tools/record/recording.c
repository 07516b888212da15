#include "tools/record/recording.h"

#include "tools/base/files.h"
#include "tools/formats/trace.h"
#include "tools/record/for_stock_perf.h"
#include "tools/target/running_process.h"

static bool environment_has(uint32_t pid, const char *entry)
{
    const char *wanted = strchr(entry, '=') + 1;
    char *name = format_string("%.*s", (int)(wanted - 1 - entry), entry);
    char *theirs = process_variable((pid_t)pid, name);
    /* A process that is gone already most likely had our own. */
    const char *value = theirs ? theirs : getenv(name);
    bool found = value && strcmp(value, wanted) == 0;
    free(theirs);
    free(name);
    return found;
}

/* Only now can we see why a plugin will not load; merge explains it later. */
static void note_blocker(void *context, const struct process *process)
{
    struct recording *recording = context;
    const struct plugin *plugin = process->runtime;
    for (size_t i = 0; i < COUNT_OF(plugin->blockers) && plugin->blockers[i]; i++) {
        if (!recording->noted_blocker && environment_has(process->pid, plugin->blockers[i])) {
            trace_add_fact(recording->trace, TRACE_FACT_BLOCKER, plugin->blockers[i]);
            recording->noted_blocker = true;
        }
    }
}

static bool save_surroundings(const char *trace)
{
    char boot_id[BOOT_ID_SIZE];
    procfs_boot_id(boot_id);
    trace_add_fact(trace, TRACE_FACT_BOOT, boot_id);
    struct cursor vdso = own_vdso();
    char *path = path_join(trace, TRACE_VDSO);
    bool saved = write_whole_file(path, vdso.data, vdso.size);
    free(path);
    return saved;
}

struct recording *recording_begin(const char *trace, const char *log_directory,
                                  struct sampler *sampler, char *const command[])
{
    char *path = path_join(trace, TRACE_SAMPLES);
    struct perf_writer *writer = save_surroundings(trace) ? perf_writer_create(path) : NULL;
    free(path);
    if (!writer)
        return NULL;
    sampler->describe(sampler, writer, command);

    struct recording *recording = allocate(1, sizeof *recording);
    recording->trace = trace;
    recording->sampler = sampler;
    recording->writer = writer;
    struct machine *machine = &recording->machine;
    machine->observer = (struct machine_observer){recording, .runtime_mapped = note_blocker};
    machine->wall_clock_offset = (int64_t)(clock_now(CLOCK_REALTIME) - clock_now(CLOCK_MONOTONIC));
    machine->sources.live = true;
    procfs_boot_id(machine->sources.boot_id);
    code_sources_add_directory(&machine->sources, log_directory);
    return recording;
}

void recording_take(void *context, const struct perf_record *record)
{
    struct recording *recording = context;
    if (record->type == PERF_RECORD_SAMPLE) {
        store_sample(&recording->store, &recording->machine, recording->writer, record);
        return;
    }
    machine_apply(&recording->machine, record);
    if (record->mapping.path)
        write_mapping(recording->writer, record);
    else
        perf_writer_add(recording->writer, record->bytes);
}

bool recording_end(struct recording *recording)
{
    if (recording->sampler->lost_side_records) {
        char *count =
            format_string("%llu", (unsigned long long)recording->sampler->lost_side_records);
        trace_add_fact(recording->trace, TRACE_FACT_LOST_MAPPINGS, count);
        free(count);
    }
    bool written = perf_writer_close(recording->writer);
    machine_free(&recording->machine);
    sample_store_forget(&recording->store);
    free(recording);
    return written;
}
