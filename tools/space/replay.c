#include "tools/space/replay.h"

#include "tools/base/message.h"

enum {
    MOST_ANCESTORS = 64
};

/* A log's paths are those that its process sees, and an assembly in a single-file app has none.
 * `copy` holds the result if it is another. */
static const struct code_record *in_own_root(struct machine *machine, const struct process *process,
                                             const struct code_record *record,
                                             struct code_record *copy)
{
    if (record->type != JITAGENT_LOG_MODULE_LOAD || (!process->container.root && !process->bundle))
        return record;
    *copy = *record;
    copy->path = "";
    if (machine->sources.live) /* the recorder opens none, and would keep every one */
        return copy;
    char *path = process->bundle && record->path[0] != '/'
                     ? format_string("%s/%s" ASSEMBLY_SUFFIX, process->bundle->path, record->name)
                     : path_in_root(process->container.root, record->path);
    uint32_t number = *path ? strings_intern(&machine->rooted_names, path) : 0;
    if (number > machine->rooted_paths.count)
        vector_push(&machine->rooted_paths, path);
    else
        free(path);
    copy->path = number ? machine->rooted_paths.items[number - 1] : "";
    return copy;
}

/* A thread that has ended, or whose outer id we never learnt, gets an id of its own, so that it is
 * not taken for another process's. */
static struct thread *thread_in_log(struct machine *machine, struct process *process, uint32_t tid)
{
    uint32_t outer = machine_outer_tid(machine, process->container.pid_namespace, tid);
    struct thread *thread = pointer_map_get(&machine->threads, outer);
    if (thread && thread->process->pid != process->pid) {
        outer = tid | NO_REAL_TID;
        thread = pointer_map_get(&machine->threads, outer);
    }
    if (thread && (thread->process == process || !(outer & NO_REAL_TID)))
        return thread;
    thread = machine_start_thread(machine, process, outer);
    thread->exited = true; /* no record will tell of its end */
    process->live_threads--;
    return thread;
}

static void replay_without_times(struct machine *machine, struct process *process,
                                 struct code_stream *stream)
{
    size_t clashes = 0;
    char *place = NULL;
    for (const struct code_record *record; (record = code_stream_next(stream, UINT64_MAX));) {
        struct code_record copy;
        if (record->type != JITAGENT_LOG_EVENT &&
            jit_map_apply_timeless(&process->jit, in_own_root(machine, process, record, &copy),
                                   stream, &machine->modules.last_id) &&
            !clashes++)
            place = code_stream_place(stream);
    }
    if (place)
        warn_to(
            stream->warnings,
            "%s%s: this overlaps earlier code, as %zu entries do in all. %s, so which of them ran "
            "is "
            "ambiguous and their samples are [unknown]",
            stream->path, place, clashes,
            stream->format == SOURCE_PERF_MAP ? "A perf map has no times"
            : machine->is_timeless
                ? "The recording's clock is not known to be monotonic (perf record -k mono)"
                : "The file's clock is not monotonic");
    free(place);
}

static void replay(struct machine *machine, struct process *process, struct code_stream *stream,
                   uint64_t time)
{
    if (process->is_timeless)
        replay_without_times(machine, process, stream);
    for (const struct code_record *record; (record = code_stream_next(stream, time));) {
        const struct machine_observer *observer = &machine->observer;
        if (record->type == JITAGENT_LOG_EVENT) {
            if (observer->event && stream == process->stream)
                observer->event(observer->context, thread_in_log(machine, process, record->tid),
                                record);
            continue;
        }
        struct code_record copy;
        jit_map_apply(&process->jit, in_own_root(machine, process, record, &copy), stream,
                      &machine->modules.last_id);
        guest_code_yield(&process->guest, record);
        process->generation = ++machine->last_generation;
        if (record->type == JITAGENT_LOG_CODE_LOAD && observer->code_compiled &&
            !record->is_carried && stream == process->stream)
            observer->code_compiled(observer->context, thread_in_log(machine, process, record->tid),
                                    record);
    }
}

static void replay_ancestors(struct machine *machine, struct process *process,
                             const struct code_stream *child, unsigned depth)
{
    struct code_stream *parent = depth < MOST_ANCESTORS ? code_stream_open_parent(child) : NULL;
    if (!parent)
        return;
    replay_ancestors(machine, process, parent, depth + 1);
    replay(machine, process, parent, UINT64_MAX);
    code_stream_release(parent);
}

static void replay_own(struct machine *machine, struct process *process, uint64_t time)
{
    if (!process->stream)
        return;
    process->stream->code_flags = process->runtime ? (uint16_t)process->runtime->code_flags : 0;
    replay(machine, process, process->stream, time);
}

/* `before` is when the segment that was read last ended, if it is of the same log. */
static void tell_of_gap(const struct machine *machine, const struct process *process,
                        uint64_t before)
{
    const struct jitagent_log_header *header = &process->stream->log.header;
    uint64_t missed = before ? before : process->unlogged_at;
    if (machine->sources.live)
        return;
    if (header->resumed > machine->start_time)
        warn_to(
            machine->sources.warnings,
            "the code log of process %u has a gap of %.2f s, in which its file was emptied, "
            "removed or could not be written. Runtime events from then are missing, and code that "
            "ended then may have no name",
            process->pid,
            (double)(header->resumed - LARGER(header->created, machine->start_time)) /
                NANOSECONDS_PER_SECOND);
    if (header->segment && missed > LARGER(header->began, machine->start_time) &&
        missed < header->created)
        warn_to(machine->sources.warnings,
                "the code log of process %u has a gap: a segment before %s is gone, so code from "
                "then has no name. The agent keeps old segments up to JITAGENT_MAX_SIZE",
                process->pid, process->stream->path);
}

static void open_source(struct machine *machine, struct process *process,
                        struct code_source *source)
{
    code_stream_release(process->stream);
    source->used = true;
    process->source = source;
    process->is_timeless = machine->is_timeless || !source->created;
    process->generation = ++machine->last_generation;
    /* Without times, the process's memory is the better witness for as long as it runs. */
    bool is_live = machine->sources.live;
    process->stream = is_live && process->is_timeless
                          ? NULL
                          : code_stream_open(machine->sources.roots, source->path, is_live,
                                             machine->sources.warnings);
    if (process->stream)
        process->stream->log.wants_events = machine->observer.event != NULL;
}

static void start_log(struct machine *machine, struct process *process, struct code_source *source)
{
    /* A fork that we saw has already given the child its parent's code. */
    bool has_inherited = process->was_forked && !process->source;
    open_source(machine, process, source);
    if (!machine->sources.live)
        guest_code_load(&process->guest, &machine->sources, process->pid, &process->container,
                        process->start_time, source->format, &machine->modules.last_id);
    if (process->stream)
        tell_of_gap(machine, process, 0);
    if (has_inherited && !(process->stream && process->stream->log.header.segment))
        return;
    jit_map_clear(&process->jit);
    if (process->stream)
        replay_ancestors(machine, process, process->stream, 0);
}

/* The code is taken anew from the next segment, so that nothing points into the old one. */
static void go_on_in(struct machine *machine, struct process *process, struct code_source *segment)
{
    replay_own(machine, process, segment->created);
    uint64_t ended = process->stream ? process->stream->log.header.ended : 0;
    bool is_whole = process->stream && ended == segment->created && !process->stream->log.damage &&
                    !process->stream->log.header.dropped;
    open_source(machine, process, segment);
    if (process->stream)
        tell_of_gap(machine, process, ended);
    if (process->is_timeless)
        return;
    struct jit_map earlier = process->jit;
    process->jit = (struct jit_map){0};
    replay_own(machine, process, segment->created - 1);
    jit_map_follow(&process->jit, &earlier, is_whole);
    jit_map_clear(&earlier);
}

/* A merge goes through every segment, for the events in it. */
static void switch_source(struct machine *machine, struct process *process,
                          struct code_source *target)
{
    while (process->source != target) {
        const struct code_source *current = process->source;
        bool goes_on = current && target->began && current->began == target->began;
        struct code_source *next =
            machine->sources.live
                ? target
                : code_sources_next_segment(&machine->sources, target,
                                            goes_on ? current->created : 0, machine->start_time);
        if (goes_on)
            go_on_in(machine, process, next);
        else
            start_log(machine, process, next);
    }
}

static void replay_fork_origin(struct machine *machine, struct process *process)
{
    struct fork_origin *fork_origin = pointer_map_get(&machine->fork_origins, process->pid);
    if (!fork_origin)
        return;
    word_map_remove(&machine->fork_origins, process->pid);
    struct container container = process->container;
    container.inner_pid = fork_origin->log_pid;
    struct code_source *source =
        code_sources_find(&machine->sources, fork_origin->log_pid, &container,
                          fork_origin->log_created, fork_origin->log_created);
    struct code_stream *stream = source ? code_stream_open(machine->sources.roots, source->path,
                                                           false, machine->sources.warnings)
                                        : NULL;
    if (stream) {
        source->used = source->is_inherited = true;
        replay_ancestors(machine, process, stream, 0);
        replay(machine, process, stream, fork_origin->fork_time);
    }
    code_stream_release(stream);
    free(fork_origin);
}

void replay_until(struct machine *machine, struct process *process, uint64_t time)
{
    if (machine->fork_origins.count && !process->start_time)
        replay_fork_origin(machine, process);
    struct code_source *source =
        machine->is_timeless
            ? code_sources_find(&machine->sources, process->pid, &process->container, 0, UINT64_MAX)
            : code_sources_find(&machine->sources, process->pid, &process->container,
                                process->start_time, time);
    /* Records may come a little out of order, and a log is never read backwards. */
    const struct code_source *current = process->source;
    if (source && !(current && source->began && source->began == current->began &&
                    source->created < current->created))
        switch_source(machine, process, source);
    if (!process->stream) {
        process->unlogged_at = time;
        return;
    }
    replay_own(machine, process, time);
    /* The next segment is gone, and any address may have been used again. */
    uint64_t ended = process->stream->log.header.ended;
    if (ended && time > ended && !process->is_timeless && !machine->sources.live &&
        process->jit.code.blocks.count) {
        jit_map_clear(&process->jit);
        process->generation = ++machine->last_generation;
        warn_to(machine->sources.warnings,
                "%s: the segment after this one is gone, so later code has no name",
                process->stream->path);
    }
}
