#include "tools/merge/joins/labels.h"

#include "tools/formats/labels.h"
#include "tools/merge/joins/label_timeline.h"

#include <poll.h>

/* Several times what the agent holds a change back for. */
#define LATEST_BATCH (60 * NANOSECONDS_PER_MILLISECOND)

struct segment {
    uint64_t created;
    const struct code_source *source;
};

struct labelled_process {
    uint32_t number; /* in the profile */
    uint32_t pid_namespace;
    uint64_t start_time;
    const struct code_source *last_source;
};

struct labeller {
    struct sample_merger *merger;
    struct word_map has_batches; /* by the number of a process */
    VECTOR(struct labelled_process) processes;
};

/* The way through one process's logs. */
struct reading {
    struct sample_merger *merger;
    const struct labelled_process *process;
    struct label_timeline timeline;
    struct word_map thread_numbers; /* by tid */
    uint64_t next_sequence;
    uint64_t complete_until;
    uint64_t known_until; /* if no further batch follows */
    bool is_in_gap;       /* which began at `gap_start`, and ends with a whole restatement */
    bool is_restating;
    uint64_t gap_start;
};

static void *create(struct sample_merger *merger)
{
    return copy_bytes(&(struct labeller){.merger = merger}, sizeof(struct labeller));
}

static void note_batch(void *state, struct thread *thread, const struct code_record *record)
{
    struct labeller *labeller = state;
    if (!record_is_batch(record))
        return;
    if (!thread->process->tag)
        sample_merger_thread(labeller->merger, thread);
    word_map_put(&labeller->has_batches, thread->process->tag, true);
}

static void note_process(void *state, const struct process *process)
{
    struct labeller *labeller = state;
    if (process->source && !process->is_timeless &&
        word_map_get(&labeller->has_batches, process->tag))
        vector_push(&labeller->processes,
                    (struct labelled_process){process->tag, process->container.pid_namespace,
                                              process->start_time, process->source});
}

static uint32_t thread_number(struct reading *reading, uint32_t tid)
{
    struct profile *profile = reading->merger->profile;
    uint32_t number = (uint32_t)word_map_get(&reading->thread_numbers, tid);
    if (number)
        return number;
    number = (uint32_t)profile->threads.count;
    vector_push(&profile->threads, (struct profile_thread){reading->process->number, tid, 0});
    word_map_put(&reading->thread_numbers, tid, number);
    return number;
}

static void tell_fact(struct reading *reading, struct thread_fact fact)
{
    fact.process = reading->process->number;
    reading->merger->tell_fact(reading->merger, &fact);
}

static void take_entry(struct reading *reading, const struct label_entry *entry)
{
    uint32_t tid =
        machine_outer_tid(&reading->merger->machine, reading->process->pid_namespace, entry->tid);
    bool is_fact = entry->head.kind == JITAGENT_ENTRY_FACT;
    if (!is_fact)
        label_timeline_apply(&reading->timeline, tid, entry);
    if (is_fact || entry->head.kind == JITAGENT_ENTRY_LOST)
        tell_fact(reading, (struct thread_fact){
                               .thread = thread_number(reading, tid),
                               .time = entry->head.time,
                               .type = is_fact ? entry->head.key : THREAD_FACTS_LOST,
                               .data = entry->data,
                           });
}

static void begin_gap(struct reading *reading, uint64_t start)
{
    if (!reading->is_in_gap) {
        reading->gap_start = start;
        tell_fact(reading, (struct thread_fact){.time = start, .type = THREAD_FACTS_LOST});
    }
    label_timeline_clear(&reading->timeline, reading->gap_start);
    reading->is_in_gap = true;
    reading->is_restating = false;
}

static void take_batch(struct reading *reading, const struct code_record *record)
{
    unsigned flags = record->event.flags;
    struct label_batch batch;
    label_batch_open(&batch, record->event_body);
    label_timeline_use_keys(&reading->timeline, &batch);
    if (batch.head.sequence != reading->next_sequence)
        begin_gap(reading, reading->complete_until);
    reading->next_sequence = batch.head.sequence + 1;
    reading->is_restating |= flags & JITAGENT_BATCH_BEGINS_RESTATEMENT;
    for (struct label_entry entry; label_batch_next(&batch, &entry);)
        take_entry(reading, &entry);
    if (batch.is_malformed)
        begin_gap(reading, reading->complete_until);
    if (reading->is_in_gap && reading->is_restating && flags & JITAGENT_BATCH_ENDS_RESTATEMENT) {
        label_timeline_doubt(&reading->timeline, reading->gap_start, record->time);
        reading->is_in_gap = false;
    }
    bool is_more_due = flags & JITAGENT_BATCH_MORE_IS_DUE;
    reading->complete_until = is_more_due ? batch.head.complete_until : record->time;
    reading->known_until = is_more_due ? reading->complete_until : UINT64_MAX;
}

static void read_segment(struct reading *reading, const struct code_source *source, bool begins_log)
{
    /* The merge has told of what is damaged or gone. */
    struct code_stream *stream = code_stream_open(reading->merger->machine.sources.roots,
                                                  source->path, false, &discarded_warnings);
    if (!stream)
        return;
    struct log_reader *log = &stream->log;
    if (begins_log && log->header.flags & JITAGENT_LOG_IS_FOR_RECORDERS)
        label_timeline_doubt(&reading->timeline, reading->complete_until, log->header.began);
    log->wants_events = true;
    for (struct code_record record; log_reader_next(log, &record);) {
        if (record_is_batch(&record))
            take_batch(reading, &record);
    }
    uint64_t end = log->damage           ? reading->complete_until
                   : log->header.stopped ? log->header.stopped
                   : log->header.ended   ? log->header.ended
                                         : UINT64_MAX;
    reading->known_until = SMALLER(reading->known_until, end);
    code_stream_release(stream);
}

/* Nothing is known between the end of a log and the start of the next, if there is one. */
static void end_log(struct reading *reading, uint64_t next_start)
{
    if (reading->known_until != UINT64_MAX)
        begin_gap(reading, reading->known_until);
    if (reading->is_in_gap)
        label_timeline_doubt(&reading->timeline, reading->gap_start, next_start);
    label_timeline_clear(&reading->timeline, next_start);
    reading->is_in_gap = false;
    reading->next_sequence = 0;
    reading->complete_until = next_start;
    reading->known_until = UINT64_MAX;
}

static void read_logs(struct reading *reading)
{
    const struct machine *machine = &reading->merger->machine;
    const struct code_source *last = reading->process->last_source;
    VECTOR(struct segment) segments = {0};
    for (struct code_source *source = pointer_map_get(&machine->sources.by_pid, last->key); source;
         source = source->next) {
        /* The last batch of a window may have begun a segment, which the trace then keeps too. */
        source->used |= source->began == last->began && source->created > last->created &&
                        source->created <= machine->end_time + LATEST_BATCH;
        if (source->used && source->format == SOURCE_LOG && source->began <= last->began &&
            source->began >= reading->process->start_time)
            vector_push(&segments, (struct segment){source->created, source});
    }
    vector_sort(&segments, compare_first_word);
    vector_each (segment, &segments) {
        bool is_first = segment == segments.items;
        bool begins_log = is_first || segment->source->began != segment[-1].source->began;
        if (begins_log && !is_first)
            end_log(reading, segment->source->began);
        read_segment(reading, segment->source, begins_log);
    }
    end_log(reading, UINT64_MAX);
    vector_free(&segments);
}

/* In a container, the log's number for a thread may never have been learnt. Time that was not
 * sampled is of no known thread. */
static void find_threads(struct reading *reading, bool *is_in_log)
{
    const struct profile *profile = reading->merger->profile;
    const struct word_map *outer = &reading->merger->machine.outer_tids;
    uint32_t pid_namespace = reading->process->pid_namespace;
    struct word_map learnt = {0};
    for (size_t i = 0; pid_namespace && i < outer->capacity; i++) {
        if (outer->slots[i].value && outer->slots[i].key >> 32 == pid_namespace)
            word_map_put(&learnt, outer->slots[i].value, true);
    }
    for (uint32_t i = 1; i < profile->threads.count; i++) {
        uint32_t tid = profile->threads.items[i].tid;
        if (profile->threads.items[i].process != reading->process->number)
            continue;
        word_map_put(&reading->thread_numbers, tid, i);
        is_in_log[i] = tid && (!pid_namespace || tid & NO_REAL_TID || word_map_get(&learnt, tid));
    }
    word_map_free(&learnt);
}

static void expect(struct reading *reading, const bool *is_in_log, uint32_t number, uint64_t time,
                   uint32_t *labels)
{
    struct profile *profile = reading->merger->profile;
    const struct profile_thread *thread = &profile->threads.items[number];
    if (is_in_log[number])
        label_timeline_expect(&reading->timeline, thread->tid, time, labels);
    else if (thread->process == reading->process->number)
        *labels = labels_unknown(profile);
}

static void label_process(struct sample_merger *merger, const struct labelled_process *process)
{
    struct profile *profile = merger->profile;
    struct reading reading = {merger, process, {.profile = profile}, .known_until = UINT64_MAX};
    bool *is_in_log = allocate(profile->threads.count, sizeof *is_in_log);
    find_threads(&reading, is_in_log);
    vector_each (sample, &profile->samples)
        expect(&reading, is_in_log, sample->thread, sample->time, &sample->labels);
    vector_each (event, &profile->runtime_events)
        expect(&reading, is_in_log, event->thread, event->time, &event->labels);
    free(is_in_log);
    read_logs(&reading);
    size_t unknown = label_timeline_finish(&reading.timeline);
    if (unknown > profile->samples.count / 100)
        warn_to(&merger->warnings,
                "%zu samples and events of process %u have the labels (unknown): its code log does "
                "not cover their time",
                unknown, profile->processes.items[process->number].pid);
    word_map_free(&reading.thread_numbers);
}

/* A window is merged as soon as it ends, while its last changes may still be in the process. */
static void wait_for_last_batch(struct machine *machine)
{
    uint64_t age = clock_now(CLOCK_MONOTONIC) - machine->end_time;
    if (age < LATEST_BATCH)
        poll(NULL, 0, (int)((LATEST_BATCH - age) / NANOSECONDS_PER_MILLISECOND));
    code_sources_scan(&machine->sources);
}

static void label_processes(void *state)
{
    struct labeller *labeller = state;
    if (labeller->processes.count)
        wait_for_last_batch(&labeller->merger->machine);
    vector_each (process, &labeller->processes)
        label_process(labeller->merger, process);
}

static void destroy(void *state)
{
    struct labeller *labeller = state;
    word_map_free(&labeller->has_batches);
    vector_free(&labeller->processes);
    free(labeller);
}

const struct join labels_join = {
    .create = create,
    .take_event = note_batch,
    .end_process = note_process,
    .finish = label_processes,
    .destroy = destroy,
};
