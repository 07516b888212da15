#include "tools/record/timer/processes.h"

#include "tools/arch/arch.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

/* Announces the thread if it is new, and its name if that is. */
static void note_thread(struct timer_process *process, const struct synthesizer *synthesizer,
                        const struct timer_record *record, bool is_exec)
{
    char name[TIMER_NAME_SIZE + 1] = "";
    memcpy(name, record->name, TIMER_NAME_SIZE);
    pid_t pid = (pid_t)process->pid;
    pid_t tid = is_exec ? pid : (pid_t)record->tid;
    uint64_t known = word_map_get(&process->threads, (uint32_t)tid);
    uint64_t hash = hash_bytes(name, strlen(name)) | 1;
    if (!known && tid != pid)
        synthesize_task(synthesizer, PERF_RECORD_FORK, pid, tid, pid, pid);
    if (known == hash)
        return;
    synthesize_name(synthesizer, pid, tid, name, is_exec);
    word_map_put(&process->threads, (uint32_t)tid, hash);
}

/* "START-END PERMISSIONS OFFSET DEVICE INODE PATH" */
static bool parse_mapping(const char *line, struct perf_mapping *mapping)
{
    char *rest;
    *mapping = (struct perf_mapping){.start = strtoull(line, &rest, 16), .executable = true};
    uint64_t end = *rest == '-' ? strtoull(rest + 1, &rest, 16) : 0;
    if (end <= mapping->start || strnlen(rest, 6) < 6 || rest[3] != 'x')
        return false;
    mapping->size = end - mapping->start;
    mapping->offset = strtoull(rest + 6, &rest, 16);
    const char *inode = *rest ? strchr(rest + 1, ' ') : NULL;
    mapping->inode = inode ? strtoull(inode, NULL, 10) : 0;
    const char *path = strpbrk(rest, "/[");
    mapping->path = path ? path : PERF_ANONYMOUS_PATH;
    return true;
}

/* The record bears the time of a sample before the mapping was seen. A file that was written in
 * between must not pass for changed under the program, and one that was written since must. */
static void announce_mapping(struct synthesizer synthesizer, pid_t pid,
                             const struct perf_mapping *mapping, uint64_t seen)
{
    struct stat status;
    uint64_t boot = clock_now(CLOCK_REALTIME) - clock_now(CLOCK_MONOTONIC);
    if (stat(mapping->path, &status) != 0 || nanoseconds_of(status.st_ctim) > boot + seen) {
        synthesize_mapping(&synthesizer, pid, mapping);
        return;
    }
    if (nanoseconds_of(status.st_ctim) > boot + synthesizer.time)
        synthesizer.time = seen;
    synthesize_live_mapping(&synthesizer, pid, mapping);
}

/* A file that was deleted is still the same mapping, so its inode counts and its path does not. */
static void take_mapping(struct timer_process *process, const struct synthesizer *synthesizer,
                         const char *line, uint64_t time)
{
    struct perf_mapping mapping;
    if (!parse_mapping(line, &mapping))
        return;
    struct range added = {mapping.start, mapping.start + mapping.size, NULL,
                          hash_bytes(line, strcspn(line, "/["))};
    const struct range *known = range_map_find(&process->mappings, added.start);
    if (known && known->extra == added.extra)
        return;
    for (struct range old; range_map_take(&process->mappings, added.start, added.end, &old);) {
    }
    range_map_insert(&process->mappings, added);
    announce_mapping(*synthesizer, (pid_t)process->pid, &mapping, time);
}

static void take_mappings(struct timer_process *process, const struct synthesizer *synthesizer,
                          struct cursor text, uint64_t time)
{
    char line[PATH_MAX + 256];
    for (const uint8_t *end;
         cursor_left(&text) && (end = memchr(text.data + text.at, '\n', cursor_left(&text)));) {
        size_t length = (size_t)(end - text.data) - text.at;
        const uint8_t *start = cursor_take(&text, length + 1);
        if (length >= sizeof line)
            continue;
        memcpy(line, start, length);
        line[length] = '\0';
        take_mapping(process, synthesizer, line, time);
    }
}

static void need_mappings(struct timer_process *process, const struct synthesizer *synthesizer)
{
    process->needs_mappings = true;
    take_mappings(process, synthesizer, process->first_mappings, process->first_mappings_time);
    free((void *)process->first_mappings.data);
    process->first_mappings = (struct cursor){0};
}

static void offer_mappings(struct timer_process *process, const struct synthesizer *synthesizer,
                           struct cursor text, uint64_t time)
{
    if (process->needs_mappings || process->first_mappings.data) {
        need_mappings(process, synthesizer);
        take_mappings(process, synthesizer, text, time);
    } else if (text.size) {
        process->first_mappings = cursor_over(copy_bytes(text.data, text.size), text.size);
        process->first_mappings_time = time;
    }
}

static void end_thread(struct timer_process *process, const struct synthesizer *synthesizer,
                       uint32_t tid)
{
    pid_t pid = (pid_t)process->pid;
    synthesize_task(synthesizer, PERF_RECORD_EXIT, pid, (pid_t)tid, pid, pid);
}

static void free_process(struct timer_process *process)
{
    word_map_free(&process->threads);
    range_map_free(&process->mappings);
    free((void *)process->first_mappings.data);
    free(process);
}

/* The first thread lives on through an exec. */
static void end_image(struct timer_processes *processes, struct timer_process *process,
                      const struct synthesizer *synthesizer, bool is_exec)
{
    for (size_t i = 0; i < process->threads.capacity; i++) {
        const struct word_entry *thread = &process->threads.slots[i];
        if (thread->value && thread->key != process->pid)
            end_thread(process, synthesizer, (uint32_t)thread->key);
    }
    if (!is_exec)
        end_thread(process, synthesizer, process->pid);
    word_map_remove(&processes->by_pid, process->pid);
    free_process(process);
}

struct timer_process *timer_processes_find(struct timer_processes *processes,
                                           const struct synthesizer *synthesizer,
                                           const struct timer_record *record)
{
    struct timer_process *old = pointer_map_get(&processes->by_pid, record->pid);
    if (old && record->image <= old->image)
        return record->image == old->image ? old : NULL;
    /* An image whose first record was lost begins with its first sample. */
    bool is_fork = record->type == TIMER_FORK;
    if ((!is_fork && record->type != TIMER_EXEC && record->type != TIMER_SAMPLE) ||
        (pid_t)record->pid <= 0)
        return NULL;
    bool is_new_pid = !old || is_fork;
    if (old)
        end_image(processes, old, synthesizer, !is_fork);
    struct timer_process *parent = pointer_map_get(&processes->by_pid, record->parent_pid);
    if (parent && is_fork)
        need_mappings(parent, synthesizer);
    struct timer_process *process = allocate(1, sizeof *process);
    process->pid = record->pid;
    process->image = record->image;
    pointer_map_put(&processes->by_pid, record->pid, process);
    if (parent && is_new_pid)
        synthesize_task(synthesizer, PERF_RECORD_FORK, (pid_t)record->pid, (pid_t)record->pid,
                        (pid_t)parent->pid, (pid_t)parent->pid);
    if (parent && is_fork)
        range_map_copy(&process->mappings, &parent->mappings);
    /* The child of a parent that is gone has inherited nothing that we know of. */
    note_thread(process, synthesizer, record, !processes->were_running && !(parent && is_fork));
    return process;
}

static void take_sample(struct timer_processes *processes, const struct synthesizer *synthesizer,
                        const struct timer_record *record, struct cursor stack,
                        struct cursor returns)
{
    const struct arch *arch = arch_of_host();
    uint64_t period = (1 + (uint64_t)record->overruns) * processes->period;
    processes->sampled_time += period;
    struct perf_record sample = {
        .type = PERF_RECORD_SAMPLE,
        .misc = PERF_RECORD_MISC_USER,
        .pid = record->pid,
        .tid = record->tid,
        .cpu = record->cpu,
        .time = synthesizer->time,
        .sample =
            {
                .period = period,
                .register_abi = PERF_SAMPLE_REGS_ABI_64,
                .register_mask = arch->sampled_registers,
                .registers = cursor_over(record->registers, sizeof record->registers),
                .stack = stack,
            },
    };
    struct registers registers;
    if (arch->registers_of_sample(&sample.sample, &registers))
        sample.sample.ip = registers.values[arch->pc];
    uint64_t chain[2 + TIMER_MOST_LINKS] = {PERF_CONTEXT_USER, sample.sample.ip};
    if (returns.size) {
        memcpy(chain + 2, returns.data, returns.size);
        sample.sample.chain = cursor_over(chain, 2 * sizeof *chain + returns.size);
    }
    synthesize_sample(synthesizer, sample);
}

void timer_processes_take(struct timer_processes *processes, const struct synthesizer *synthesizer,
                          const struct timer_record *record, struct cursor data,
                          struct cursor returns)
{
    struct timer_process *process = timer_processes_find(processes, synthesizer, record);
    if (!process)
        return;
    switch (record->type) {
    case TIMER_SAMPLE:
        note_thread(process, synthesizer, record, false);
        need_mappings(process, synthesizer);
        take_sample(processes, synthesizer, record, data, returns);
        break;
    case TIMER_MAPPINGS: offer_mappings(process, synthesizer, data, record->time); break;
    case TIMER_THREAD_EXIT:
        /* The first thread stands for the process, whose other threads may be unannounced. */
        if (record->tid != record->pid && word_map_get(&process->threads, record->tid)) {
            end_thread(process, synthesizer, record->tid);
            word_map_remove(&process->threads, record->tid);
        }
        break;
    case TIMER_PROCESS_EXIT: end_image(processes, process, synthesizer, false); break;
    default: break;
    }
}

void timer_processes_free(struct timer_processes *processes)
{
    pointer_map_each (struct timer_process, process, &processes->by_pid)
        free_process(process);
    word_map_free(&processes->by_pid);
}
