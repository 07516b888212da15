#include "tools/record/trace/recording.h"

#include "tools/arch/arch.h"
#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/formats/trace.h"
#include "tools/record/sampler/for_stock_perf.h"
#include "tools/record/sampler/synthesize.h"
#include "tools/record/trace/mapped_files.h"
#include "tools/record/trace/vanished.h"
#include "tools/space/pruning.h"
#include "tools/target/running_process.h"

#include <malloc.h>

static bool save_surroundings(const char *trace, bool without_agent, struct error *error)
{
    if (without_agent)
        trace_add_entry(trace, MANIFEST_NO_AGENT, "1");
    char boot_id[BOOT_ID_SIZE];
    procfs_boot_id(boot_id);
    trace_add_entry(trace, MANIFEST_BOOT, boot_id);
    trace_add_entry(trace, MANIFEST_ARCHITECTURE, arch_of_host()->name);
    struct cursor vdso = own_vdso();
    char *path = path_join(trace, TRACE_VDSO);
    bool saved = write_whole_file(path, vdso.data, vdso.size, error);
    free(path);
    return saved;
}

/* The terminal is the command's while it runs, so warnings wait in the trace for the summary. */
void recording_keep_warning(void *context, const char *message)
{
    struct recording *recording = context;
    if (!strings_find(&recording->warned, message))
        trace_add_entry(recording->trace, MANIFEST_WARNING, message);
    strings_intern(&recording->warned, message);
}

struct recording *recording_create(struct sampler *sampler, char *const command[],
                                   const char *log_directory, struct roots *roots,
                                   bool is_whole_machine)
{
    struct recording *recording = allocate(1, sizeof *recording);
    recording->sampler = sampler;
    recording->command = command;
    struct machine *machine = &recording->machine;
    recording->error = sampler->error;
    sampler->warnings = machine->modules.warnings = machine->sources.warnings =
        &recording->warnings;
    machine_use_roots(machine, roots);
    machine->is_whole = is_whole_machine;
    machine->wall_clock_offset = (int64_t)(clock_now(CLOCK_REALTIME) - clock_now(CLOCK_MONOTONIC));
    machine->sources.live = true;
    procfs_boot_id(machine->sources.boot_id);
    code_sources_add_directory(&machine->sources, log_directory);
    discovery_init(&recording->discovery, machine);
    return recording;
}

static void write_record(void *context, const struct perf_record *record)
{
    struct recording *recording = context;
    if (record->type == PERF_RECORD_FORK || (record->type == PERF_RECORD_COMM && !record->time))
        discovery_note_thread(&recording->discovery, record->pid, record->tid);
    if (record->mapping.path)
        write_mapping(recording->writer, record);
    else
        perf_writer_add(recording->writer, record->bytes);
}

static void hold_file(struct machine *machine, const struct perf_record *record)
{
    const struct process *process = pointer_map_get(&machine->processes, record->pid);
    if (process)
        hold_mapped_file(machine->modules.roots, process->container.root, (pid_t)record->pid,
                         &record->mapping, machine_wall_time(machine, record->time));
}

static void apply_record(void *context, const struct perf_record *record)
{
    struct recording *recording = context;
    gaps_follow(&recording->gaps, &recording->machine, record, &recording->warnings);
    if (record->mapping.path)
        hold_file(&recording->machine, record);
    machine_apply(&recording->machine, record);
    write_record(recording, record);
}

static bool is_of_first_event(const struct recording *recording, const struct perf_record *record)
{
    static const struct perf_event_attr layout = {.sample_type = SAMPLE_COMMON_FIELDS};
    return perf_record_id(record->bytes, &layout) == recording->sampler->id;
}

static void take_sample(struct recording *recording, const struct perf_record *record)
{
    store_sample(&recording->store, &recording->machine, recording->writer, record);
    const struct walk *walk = &recording->store.walk;
    const struct process *process = pointer_map_get(&recording->machine.processes, record->pid);
    /* The processes of a whole machine are not ours to look into, unless they have the plugin. */
    if (process && walk->count && (!recording->machine.is_whole || process->has_plugin))
        glue_watch_sample(&recording->glue, recording->trace, process, walk->addresses[0],
                          record->time);
}

static void take_record(void *context, const struct perf_record *record)
{
    struct recording *recording = context;
    struct synthesizer ending = {apply_record, recording, recording->sampler->id, record->time};
    if (!selection_admits(&recording->selection, &recording->machine, record, &ending))
        return;
    bool changes_process = record->mapping.path || record->type == PERF_RECORD_COMM ||
                           record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT;
    recording->samples += record->type == PERF_RECORD_SAMPLE;
    recording->lost += record->lost;
    if (record->type == PERF_RECORD_FORK || is_of_first_event(recording, record))
        unsampled_time_follow(&recording->unsampled, record);
    if (record->type == PERF_RECORD_SAMPLE)
        take_sample(recording, record);
    else if (record->pid || !changes_process) /* 0 stands for all outside our PID namespace */
        apply_record(recording, record);
}

struct perf_writer *recording_prepare_trace(const struct recording *recording, const char *trace,
                                            struct error *error)
{
    char *path = path_join(trace, TRACE_SAMPLES);
    struct perf_writer *writer = save_surroundings(trace, recording->without_agent, error)
                                     ? perf_writer_create(path, error)
                                     : NULL;
    free(path);
    return writer;
}

void recording_begin_trace(struct recording *recording, const char *trace,
                           struct perf_writer *writer, uint64_t time)
{
    recording->writer = writer;
    free(recording->trace);
    recording->trace = copy_string(trace);
    trace_print_entry(trace, MANIFEST_START, "%llu", (unsigned long long)time);
    recording->sampler->describe(recording->sampler, recording->writer, recording->command);
    discovery_begin_trace(&recording->discovery, recording->trace);
    synthesize_machine(&(struct synthesizer){write_record, recording, recording->sampler->id, 0},
                       &recording->machine);
    recording->written_samples = recording->samples;
}

bool recording_flush(struct recording *recording)
{
    glue_watch_flush(&recording->glue);
    if (!perf_writer_flush(recording->writer, recording->error))
        return false;
    if (!perf_writer_waits_for_room(recording->writer))
        recording->written_samples = recording->samples;
    return true;
}

void recording_add_process(struct recording *recording, pid_t pid)
{
    synthesize_process(&(struct synthesizer){apply_record, recording, recording->sampler->id, 0},
                       pid);
    discovery_seek_log(&recording->discovery, (uint32_t)pid);
}

void recording_add_all_processes(struct recording *recording)
{
    if (recording->machine.sources.pid_namespace != FIRST_PID_NAMESPACE &&
        selection_takes(&recording->selection, 0))
        synthesize_name(&(struct synthesizer){apply_record, recording, recording->sampler->id, 0},
                        0, 0, "[outside]", false);
    struct thread_ids processes = {0};
    process_list_all(&processes);
    vector_each (pid, &processes.all) {
        if (selection_takes(&recording->selection, (uint32_t)*pid))
            recording_add_process(recording, *pid);
    }
    vector_free(&processes.all);
}

static void write_unsampled(void *context, const struct perf_record *record)
{
    struct recording *recording = context;
    store_sample(&recording->store, &recording->machine, recording->writer, record);
}

static uint64_t drain(struct recording *recording, bool is_last)
{
    if (!recording->sampler->is_behind)
        unsampled_time_read_clocks(&recording->unsampled, is_last);
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    discovery_refresh(&recording->discovery, now);
    recording->sampler->drain(recording->sampler, now, take_record, recording);
    unsampled_time_judge(
        &recording->unsampled,
        &(struct synthesizer){write_unsampled, recording, recording->sampler->id, now}, is_last);
    return now;
}

uint64_t recording_drain(struct recording *recording)
{
    return drain(recording, false);
}

void recording_close_accounts(struct recording *recording)
{
    if (recording->writer && recording->unsampled.period)
        drain(recording, true);
    unsampled_time_free(&recording->unsampled);
}

bool recording_end_trace(struct recording *recording, uint64_t time)
{
    uint64_t *lost = &recording->sampler->lost_side_records;
    if (*lost)
        trace_print_entry(recording->trace, MANIFEST_LOST_MAPPINGS, "%llu",
                          (unsigned long long)*lost);
    *lost = 0;
    pointer_map_each (const struct process, process, &recording->machine.processes)
        gaps_check_process(&recording->gaps, process, &recording->warnings);
    glue_watch_end_trace(&recording->glue);
    discovery_end_trace(&recording->discovery);
    trace_print_entry(recording->trace, MANIFEST_END, "%llu", (unsigned long long)time);
    strings_free(&recording->warned);
    bool written = perf_writer_close(recording->writer, recording->error);
    recording->writer = NULL;
    if (written)
        recording->written_samples = recording->samples;
    return written;
}

void recording_forget_the_past(struct recording *recording)
{
    word_map_free(&recording->store.root_callers);
    if (recording->machine.is_whole)
        end_vanished_processes(&recording->machine);
    machine_prune(&recording->machine);
    selection_forget_ended(&recording->selection);
    discovery_forget_the_past(&recording->discovery);
    malloc_trim(0); /* what was freed lies between things that stay */
}

void recording_free(struct recording *recording)
{
    if (recording->writer)
        perf_writer_close(recording->writer, recording->error);
    recording->warnings = discarded_warnings; /* the merge has them too */
    struct code_sources *sources = &recording->machine.sources;
    code_sources_scan(sources);
    other_users_finish(&recording->discovery.other_users, sources,
                       sources->directories.items->path);
    machine_free(&recording->machine);
    glue_watch_end_trace(&recording->glue);
    gaps_free(&recording->gaps);
    selection_free(&recording->selection);
    unsampled_time_free(&recording->unsampled);
    discovery_free(&recording->discovery);
    sample_store_forget(&recording->store);
    strings_free(&recording->warned);
    free(recording->trace);
    free(recording);
}
