#include "tools/merge/joins/samples.h"

#include "common/text.h"
#include "tools/base/progress.h"
#include "tools/merge/joins/compilations.h"
#include "tools/merge/joins/gaps.h"
#include "tools/merge/joins/heap.h"
#include "tools/merge/joins/labels.h"
#include "tools/merge/joins/missing_agent.h"
#include "tools/merge/joins/packages.h"
#include "tools/merge/joins/periods.h"
#include "tools/merge/joins/requests.h"
#include "tools/merge/joins/runtime_events.h"
#include "tools/merge/joins/runtime_work.h"
#include "tools/merge/joins/sampled_stack.h"
#include "tools/merge/joins/schedule.h"
#include "tools/merge/joins/unsampled.h"
#include "tools/merge/names/listing.h"
#include "tools/merge/names/vmlinux.h"

static const struct join *const joins[] = {
    &gaps_join,         &schedule_join, &missing_agent_join, &runtime_events_join, &heap_join,
    &compilations_join, &labels_join,   &requests_join,      &packages_join,
};

/* Calls one function of each join that has it, in the order of the table. */
#define TELL_JOINS(merger, function, ...)                                                          \
    for (size_t join = 0; join < COUNT_OF(joins); join++)                                          \
        if (joins[join]->function)                                                                 \
    joins[join]->function((merger)->joins.items[join], ##__VA_ARGS__)

static void note_compilation(void *context, struct thread *thread, const struct code_record *record)
{
    struct sample_merger *merger = context;
    if (!record->code.compile_start)
        return;
    TELL_JOINS(merger, take_compilation, thread, record);
}

static void take_event(void *context, struct thread *thread, const struct code_record *record)
{
    struct sample_merger *merger = context;
    TELL_JOINS(merger, take_event, thread, record);
}

static void tell_fact(struct sample_merger *merger, const struct thread_fact *fact)
{
    TELL_JOINS(merger, take_fact, fact);
}

static void end_process(void *context, const struct process *process)
{
    struct sample_merger *merger = context;
    TELL_JOINS(merger, end_process, process);
}

void sample_merger_init(struct sample_merger *merger, struct profile *profile)
{
    merger->profile = profile;
    merger->tell_fact = tell_fact;
    merger->machine.observer =
        (struct machine_observer){merger, .code_compiled = note_compilation, .event = take_event,
                                  .process_ending = end_process};
    merger->machine.modules.warnings = merger->machine.sources.warnings = &merger->warnings;
    symbolizer_init(&merger->symbolizer, profile, &merger->warnings);
    for (size_t i = 0; i < COUNT_OF(joins); i++)
        vector_push(&merger->joins, joins[i]->create ? joins[i]->create(merger) : merger);
}

static void take_sample(struct sample_merger *merger, const struct perf_record *record)
{
    const struct perf_file_event *event = &merger->header.events.items[record->event];
    struct thread *thread =
        machine_thread_at(&merger->machine, record->pid, record->tid, record->time);
    sample_merger_thread(merger, thread);
    enum stack_end end = sampled_stack_name(merger, thread->process, record);
    struct profile_sample sample = {
        .time = record->time,
        .cpu = (uint16_t)record->cpu,
        .end = (uint8_t)end,
    };
    if (record->sample.raw.size && event->attributes.type == PERF_TYPE_TRACEPOINT)
        sample.details =
            tracepoint_keep(merger->tracepoints, event->attributes.config, record->sample.raw);
    sample_merger_complete(merger, thread, &sample);
    periods_add_sample(merger, record, &sample);
    TELL_JOINS(merger, take_sample, record, &sample);
}

static void take_kernel_mapping(struct sample_merger *merger, uint64_t start, struct error *error)
{
    /* The symbols that a trace keeps are known to be of its own boot. */
    if (!merger->header.own_version)
        merger->symbolizer.kernel_start = start;
    if (merger->vmlinux)
        vmlinux_use(&merger->symbolizer, merger->vmlinux, start, &merger->header, error);
    merger->vmlinux = NULL;
}

/* Stock perf keeps the build ids in its header and not with the mappings. */
static void take_mapping(struct sample_merger *merger, struct perf_record record,
                         struct error *error)
{
    if ((record.misc & PERF_RECORD_MISC_CPUMODE_MASK) >= PERF_RECORD_MISC_HYPERVISOR)
        return;
    if (record.misc & PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT)
        warn_to(&merger->warnings, "perf gave up reading the mappings of a process, so some frames "
                                   "may be unknown; raise its --proc-map-timeout");
    if (starts_with(record.mapping.path, PERF_KERNEL_PATH))
        take_kernel_mapping(merger, record.mapping.offset, error);
    vector_each (known, &merger->header.build_ids) {
        if (!record.mapping.build_id.size && strcmp(known->path, record.mapping.path) == 0)
            record.mapping.build_id = known->build_id;
    }
    machine_apply(&merger->machine, &record);
}

static struct cursor tracing_data_of(const struct perf_header *header)
{
    return cursor_over(header->tracing_data.items, header->tracing_data.count);
}

/* In pipe form, perf leaves a tracepoint's name to the tracing data. */
static void prepare_tracepoint(struct sample_merger *merger, struct perf_file_event *event)
{
    if (!merger->tracepoints)
        merger->tracepoints = tracepoints_open(tracing_data_of(&merger->header), &merger->warnings);
    char *name = tracepoint_name(merger->tracepoints, event->attributes.config);
    if (name && !strchr(event->name, ':')) {
        free(event->name);
        event->name = name;
    } else {
        free(name);
    }
}

/* The header is filled in as the file is read. Names may come later, so they wait for the end. */
static void add_new_events(struct sample_merger *merger)
{
    struct profile *profile = merger->profile;
    for (size_t i = merger->event_numbers.count; i < merger->header.events.count; i++) {
        struct perf_file_event *event = &merger->header.events.items[i];
        if (event->attributes.type == PERF_TYPE_TRACEPOINT)
            prepare_tracepoint(merger, event);
        TELL_JOINS(merger, add_event, i);
        bool is_shown = strcmp(event->name, PERF_BLOCKED_STACK_EVENT) != 0 &&
                        strcmp(event->name, PERF_WAIT_STACK_EVENT) != 0;
        vector_push(&merger->event_numbers, is_shown ? (uint16_t)profile->events.count : 0);
        if (is_shown)
            vector_push(&profile->events, (struct profile_event){0});
    }
}

static void name_events(struct sample_merger *merger)
{
    for (size_t i = 0; i < merger->event_numbers.count; i++) {
        const struct perf_file_event *event = &merger->header.events.items[i];
        if (!merger->event_numbers.items[i])
            continue;
        struct profile_event *named =
            &merger->profile->events.items[merger->event_numbers.items[i]];
        named->name = profile_intern(merger->profile, event->name);
        named->frequency = event->attributes.freq ? (uint32_t)event->attributes.sample_freq : 0;
        if (event->attributes.exclude_kernel && strcmp(event->name, PERF_TIMER_EVENT) != 0)
            named->flags |= EVENT_OMITS_KERNEL;
    }
}

void sample_merger_note_time(struct sample_merger *merger, uint64_t time)
{
    struct profile_summary *summary = &merger->profile->summary;
    if (time && (!summary->start_time || time < summary->start_time))
        summary->start_time = time;
    summary->end_time = LARGER(summary->end_time, time);
}

void sample_merger_take(void *context, const struct perf_record *record, struct error *error)
{
    struct sample_merger *merger = context;
    sample_merger_note_time(merger, record->time);
    merger->machine.wall_clock_offset = merger->header.wall_clock_offset;
    add_new_events(merger);
    if (record->type == PERF_RECORD_SAMPLE) {
        if (!unsampled_take(merger, record))
            take_sample(merger, record);
    } else if (record->mapping.path) {
        take_mapping(merger, *record, error);
    } else if (record->type == PERF_RECORD_KSYMBOL) {
        sampled_stack_note_kernel_code(merger, record);
    } else {
        TELL_JOINS(merger, take_record, record);
        machine_apply(&merger->machine, record);
    }
}

void sample_merger_finish(struct sample_merger *merger, struct error *error)
{
    struct profile *profile = merger->profile;
    add_new_events(merger);
    name_events(merger);
    if (!arch_of(&merger->header))
        warn_to(&merger->warnings,
                "the recording is from %.40s, an architecture that this jitagent does not know: "
                "copies of stacks are not unwound, and code has no listings",
                merger->header.architecture);
    if (merger->vmlinux && merger->symbolizer.tried_kernel_symbols)
        take_kernel_mapping(merger, 0, error);
    tracepoints_finish(merger->tracepoints, tracing_data_of(&merger->header), &merger->symbolizer);
    TELL_JOINS(merger, end_recording);
    machine_finish(&merger->machine);
    TELL_JOINS(merger, finish);
    runtime_work_mark_functions(profile);
    hash_index_free(&profile->stacks.index);
    source_maps_move_lines(&merger->source_maps, &merger->symbolizer.lines.positions);
    listing_add_source_text(profile,
                            machine_wall_time(&merger->machine, profile->summary.start_time));
    profile->summary.command = profile_intern(profile, merger->header.command);
    const struct arch *arch = arch_of(&merger->header);
    if (merger->header.events.count)
        profile->summary.architecture =
            profile_intern(profile, arch ? arch->name : merger->header.architecture);
    profile_compare_periods(profile);
}

void sample_merger_free(struct sample_merger *merger)
{
    progress_end();
    word_map_free(&merger->has_unknown_code);
    word_map_free(&merger->counts);
    word_map_free(&merger->unsampled_threads);
    range_map_free(&merger->kernel_code);
    deferred_chains_free(&merger->deferred);
    strings_free(&merger->explained);
    TELL_JOINS(merger, destroy);
    vector_free(&merger->joins);
    tracepoints_close(merger->tracepoints);
    vector_free(&merger->event_numbers);
    source_maps_free(&merger->source_maps);
    inlined_callers_free(&merger->inlined_callers);
    symbolizer_free(&merger->symbolizer);
    machine_free(&merger->machine);
    perf_header_free(&merger->header);
    rules_free(merger->rules);
    vector_free(&merger->frames);
    free(merger->cache.slots);
    free(merger->blocker);
}
