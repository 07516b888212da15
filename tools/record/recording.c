#include "tools/record/recording.h"

#include "tools/base/files.h"
#include "tools/formats/trace.h"
#include "tools/record/for_stock_perf.h"
#include "tools/record/running_process.h"

enum {
    WORDS_BEFORE_CHAIN = 7
}; /* the header and RING_COMMON_FIELDS */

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
                                  const struct perf_sampler *sampler, char *const command[])
{
    char *path = path_join(trace, TRACE_SAMPLES);
    struct perf_writer *writer = save_surroundings(trace) ? perf_writer_create(path) : NULL;
    free(path);
    if (!writer)
        return NULL;
    struct perf_event_attr stored = sampler->attributes;
    stored.sample_type = RING_COMMON_FIELDS | PERF_SAMPLE_CALLCHAIN;
    stored.sample_regs_user = stored.sample_stack_user = 0;
    stored.read_format = 0;
    stored.exclude_callchain_user = 0;
    stored.mmap = stored.mmap2 = stored.comm = stored.comm_exec = stored.task = 1;
    perf_writer_add_event(writer, &stored, "cpu-clock", sampler->ids.items, sampler->ids.count);
    perf_writer_begin(writer, command);
    if (!stored.exclude_kernel)
        write_kernel_mapping(writer, sampler->ids.items[0]);

    struct recording *recording = allocate(1, sizeof *recording);
    recording->trace = trace;
    recording->sampler = sampler;
    recording->writer = writer;
    recording->rules = rules_create();
    struct machine *machine = &recording->machine;
    machine->observer = (struct machine_observer){recording, .runtime_mapped = note_blocker};
    machine->wall_clock_offset = (int64_t)(clock_now(CLOCK_REALTIME) - clock_now(CLOCK_MONOTONIC));
    machine->sources.live = true;
    procfs_boot_id(machine->sources.boot_id);
    code_sources_add_directory(&machine->sources, log_directory);
    return recording;
}

static void write_sample(struct recording *recording, const struct perf_record *record)
{
    const size_t longest_kernel_chain = 1024;
    const struct walk *walk = &recording->walk;
    uint64_t *words = perf_writer_reserve(recording->writer);
    memcpy(words, record->bytes.data, WORDS_BEFORE_CHAIN * sizeof *words);
    uint64_t *chain = words + WORDS_BEFORE_CHAIN + 1;
    size_t length = SMALLER(record->sample.chain.size / sizeof *chain, longest_kernel_chain);
    if (length)
        memcpy(chain, record->sample.chain.data, length * sizeof *chain);
    if (walk->count || walk->end != STACK_WHOLE)
        chain[length++] = PERF_CONTEXT_USER;
    memcpy(chain + length, walk->addresses, walk->count * sizeof *chain);
    length += walk->count;
    if (walk->end != STACK_WHOLE)
        chain[length++] = walk->end;
    chain[-1] = length;
    struct perf_event_header header = {
        PERF_RECORD_SAMPLE, record->misc,
        (uint16_t)((size_t)(chain + length - words) * sizeof *chain)};
    memcpy(words, &header, sizeof header);
    perf_writer_commit(recording->writer);
}

/* A thread that started during an attach may have two sets of events, and so may its children.
 * On each CPU, the first event that samples it is the one that counts. */
static bool is_second_copy(struct recording *recording, const struct perf_record *record)
{
    const struct perf_sampler *sampler = recording->sampler;
    if (sampler->events.count == 2 * sampler->cpus.count)
        return false;
    uint64_t key = word_of_pair(record->tid, record->cpu);
    uint64_t id = perf_record_id(record->bytes, &sampler->attributes);
    if (!word_map_get(&recording->counting_events, key))
        word_map_put(&recording->counting_events, key, id);
    return word_map_get(&recording->counting_events, key) != id;
}

void recording_take(void *context, struct cursor bytes)
{
    struct recording *recording = context;
    const struct perf_sampler *sampler = recording->sampler;
    struct perf_record record;
    if (!perf_record_parse(&record, bytes, &sampler->attributes))
        return;
    if (record.type == PERF_RECORD_SAMPLE) {
        if (is_second_copy(recording, &record))
            return;
        const struct thread *thread =
            machine_thread_at(&recording->machine, record.pid, record.tid, record.time);
        unwind_sample(recording->rules, thread->process, &record.sample, &recording->walk);
        write_sample(recording, &record);
        return;
    }
    if (record.type == PERF_RECORD_LOST &&
        !perf_sampler_takes_samples(sampler, perf_record_id(bytes, &sampler->attributes))) {
        recording->lost_side_records += record.lost;
        return;
    }
    for (size_t i = 0; record.type == PERF_RECORD_EXIT && i < sampler->cpus.count; i++)
        word_map_remove(&recording->counting_events,
                        word_of_pair(record.tid, (uint32_t)sampler->cpus.items[i]));
    recording->lost_samples += record.lost;
    machine_apply(&recording->machine, &record);
    if (record.mapping.path)
        write_mapping(recording->writer, &record);
    else
        perf_writer_add(recording->writer, bytes);
}

/* The kernel tells of a loss with the next record that fits, and at the end none comes. */
static void write_last_losses(struct recording *recording)
{
    uint64_t lost = perf_sampler_lost(recording->sampler);
    if (lost <= recording->lost_samples)
        return;
    uint64_t id = recording->sampler->ids.items[0];
    const struct {
        struct perf_event_header header;
        uint64_t id, count, thread, time, cpu, identifier;
    } record = {
        .header = {PERF_RECORD_LOST, 0, sizeof record},
        .id = id,
        .count = lost - recording->lost_samples,
        .time = clock_now(CLOCK_MONOTONIC),
        .identifier = id,
    };
    perf_writer_add(recording->writer, cursor_over(&record, sizeof record));
}

bool recording_end(struct recording *recording)
{
    write_last_losses(recording);
    if (recording->lost_side_records) {
        char *count = format_string("%llu", (unsigned long long)recording->lost_side_records);
        trace_add_fact(recording->trace, TRACE_FACT_LOST_MAPPINGS, count);
        free(count);
    }
    bool written = perf_writer_close(recording->writer);
    machine_free(&recording->machine);
    rules_free(recording->rules);
    word_map_free(&recording->counting_events);
    free(recording);
    return written;
}
