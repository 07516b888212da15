#include "tools/merge/joins/runtime_events.h"

#include "common/event_names.h"
#include "common/event_record.h"
#include "tools/base/message.h"
#include "tools/merge/joins/event_stacks.h"

static const enum profile_view views[JITAGENT_GROUP_COUNT] = {
    [JITAGENT_GROUP_EXCEPTIONS] = VIEW_EXCEPTIONS,
    [JITAGENT_GROUP_LOCKS] = VIEW_LOCKS,
    [JITAGENT_GROUP_ALLOC] = VIEW_ALLOC,
};

struct runtime_events {
    struct sample_merger *merger;
    struct event_stacks stacks;
    VECTOR(struct profile_sample) samples; /* `event` is the group until the end */
    struct word_map earlier_groups;        /* by pid: those that were on as the recording began */
    unsigned groups;                       /* that were on in some process */
    uint64_t dropped[JITAGENT_GROUP_COUNT];
};

static void *create(struct sample_merger *merger)
{
    struct runtime_events *events = allocate(1, sizeof *events);
    events->merger = events->stacks.merger = merger;
    return events;
}

/* A log may be older than the recording. */
static bool is_too_early(const struct runtime_events *events, const struct code_record *record)
{
    return record->time < events->merger->profile->summary.start_time;
}

static void add_field(struct profile *profile, const struct jitagent_field *field)
{
    static const enum field_type types[JITAGENT_FIELD_KIND_COUNT] = {
        [JITAGENT_FIELD_UNSIGNED] = FIELD_UNSIGNED, [JITAGENT_FIELD_SIGNED] = FIELD_SIGNED,
        [JITAGENT_FIELD_REAL] = FIELD_REAL,         [JITAGENT_FIELD_BOOLEAN] = FIELD_BOOLEAN,
        [JITAGENT_FIELD_TEXT] = FIELD_TEXT,
    };
    struct profile_field added = {field->number, profile_intern(profile, field->name),
                                  types[field->kind]};
    if (field->kind == JITAGENT_FIELD_TEXT)
        added.value = profile_intern(profile, field->text);
    vector_push(&profile->fields, added);
}

static struct profile_runtime_event *add_event(struct runtime_events *events, struct thread *thread,
                                               const char *name, const struct jitagent_event *event)
{
    struct profile *profile = events->merger->profile;
    struct profile_runtime_event added = {
        .time = event->start,
        .duration = event->duration,
        .thread = sample_merger_thread(events->merger, thread),
        .name = profile_intern(profile, name),
        .first_field = (uint32_t)profile->fields.count,
        .repeats = event->weight ? event->weight - 1 : 0,
    };
    for (uint32_t i = 0; i < event->field_count; i++) {
        if (!field_has_frames(event, &event->fields[i]))
            add_field(profile, &event->fields[i]);
    }
    added.field_count = (uint32_t)profile->fields.count - added.first_field;
    vector_push(&profile->runtime_events, added);
    return &profile->runtime_events.items[profile->runtime_events.count - 1];
}

static void add_sample(struct runtime_events *events, struct thread *thread,
                       const struct jitagent_event *event,
                       const struct profile_runtime_event *added)
{
    const struct profile *profile = events->merger->profile;
    uint64_t amount = event->type == JITAGENT_EVENT_ALLOC  ? event_number(event, "bytes")
                      : event->type == JITAGENT_EVENT_LOCK ? event->duration
                                                           : 1;
    struct profile_sample sample = {
        .time = event->start,
        .period = amount * event->weight,
        .thread = added->thread,
        .event = (uint16_t)event_type_group(event->type),
    };
    uint32_t innermost = profile->stacks.nodes.items[added->stack].label;
    sample.kind = (uint8_t)profile->codes.items[profile->frames.items[innermost].code].kind;
    uint32_t type = event_stacks_leaf(&events->stacks, event_text(event, "type"));
    sample.stack = event_stacks_add(&events->stacks, thread, event, type, &sample.end);
    vector_push(&events->samples, sample);
}

static void runtime_events_take(void *state, struct thread *thread,
                                const struct code_record *record)
{
    struct runtime_events *events = state;
    if (record->event.type == JITAGENT_LOG_GROUPS_ARE_ON) {
        if (is_too_early(events, record))
            word_map_put(&events->earlier_groups, thread->process->pid, record->event.flags);
        else
            events->groups |= record->event.flags;
        return;
    }
    if (is_too_early(events, record) || !event_type_is_known(record->event.type))
        return;
    struct event_record read;
    if (!event_record_read(&read, record)) {
        warn_to(&events->merger->warnings,
                "the log of process %u has malformed events, which are left out",
                thread->process->pid);
        return;
    }
    const struct jitagent_event *event = &read.event;
    if (event->type == JITAGENT_EVENT_HEAP) /* it has a join of its own */
        return;
    struct profile_runtime_event *added =
        add_event(events, thread, event_type_name(event->type), event);
    uint8_t end = event->flags & JITAGENT_EVENT_STACK_IS_CUT ? STACK_CHAIN_ENDED : STACK_WHOLE;
    if (event_has_stack(event))
        added->stack = event_stacks_add(&events->stacks, thread, event, 0, &end);
    added->end = end;
    events->groups |= 1u << event_type_group(event->type);
    if (views[event_type_group(event->type)])
        add_sample(events, thread, event, added);
}

static void runtime_events_take_compilation(void *state, struct thread *thread,
                                            const struct code_record *record)
{
    struct runtime_events *events = state;
    uint64_t start = record->code.compile_start;
    if (!start || start > record->time || is_too_early(events, record))
        return;
    const struct jitagent_field fields[] = {
        {"method", JITAGENT_FIELD_TEXT, .text = record->name},
        {"tier", JITAGENT_FIELD_TEXT, .text = record->tier},
        {"size", JITAGENT_FIELD_UNSIGNED, .number = record->code.size},
    };
    add_event(events, thread, "jit",
              &(struct jitagent_event){.start = start,
                                       .duration = record->time - start,
                                       .fields = fields,
                                       .field_count = COUNT_OF(fields)});
}

static void runtime_events_end_process(void *state, const struct process *process)
{
    struct runtime_events *events = state;
    events->groups |= (unsigned)word_map_get(&events->earlier_groups, process->pid);
    word_map_remove(&events->earlier_groups, process->pid);
    if (!process->stream || process->stream->format != SOURCE_LOG)
        return;
    /* The header counts since the log began, and a reader cannot tell when they were dropped. */
    const struct jitagent_log_header *header = &process->stream->log.header;
    bool is_older = header->began < events->merger->profile->summary.start_time;
    for (unsigned group = 0; group < JITAGENT_GROUP_COUNT; group++) {
        uint64_t count = header->dropped_events[group];
        events->dropped[group] += is_older ? 0 : count;
        if (count)
            warn_to(&events->merger->warnings,
                    "%llu events of the group '%s' were dropped in process %u%s: they could not be "
                    "written to its log",
                    (unsigned long long)count, event_group_name(group), process->pid,
                    is_older ? " since its log began" : "");
    }
}

static void runtime_events_finish(void *state)
{
    struct runtime_events *events = state;
    struct profile *profile = events->merger->profile;
    uint16_t numbers[JITAGENT_GROUP_COUNT] = {0};
    for (unsigned group = 0; group < JITAGENT_GROUP_COUNT; group++) {
        if (!views[group] || !(event_groups_have(events->groups, group) || events->dropped[group]))
            continue;
        struct profile_event added = {.name = profile_intern(profile, event_group_name(group)),
                                      .view = views[group],
                                      .lost = events->dropped[group]};
        numbers[group] = (uint16_t)profile->events.count;
        vector_push(&profile->events, added);
    }
    vector_sort(&events->samples, compare_first_word);
    vector_each (sample, &events->samples) {
        sample->event = numbers[sample->event];
        vector_push(&profile->samples, *sample);
    }
    vector_sort(&profile->runtime_events, compare_first_word);
}

static void runtime_events_free(void *state)
{
    struct runtime_events *events = state;
    vector_free(&events->samples);
    event_stacks_free(&events->stacks);
    word_map_free(&events->earlier_groups);
    free(events);
}

const struct join runtime_events_join = {
    .create = create,
    .take_event = runtime_events_take,
    .take_compilation = runtime_events_take_compilation,
    .end_process = runtime_events_end_process,
    .finish = runtime_events_finish,
    .destroy = runtime_events_free,
};
