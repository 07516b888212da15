/* The kernel gives an event another id on each CPU and thread, more than a perf.data's header could
 * list. So what is handed over has the event's place in the plan, plus one, as its id, and records
 * other than samples count as the first event's. */
#include "tools/record/perf/sampler.h"

#include "common/text.h"
#include "tools/formats/tracing_data.h"
#include "tools/perf_events/tracefs.h"
#include "tools/record/perf/blocked_stacks.h"
#include "tools/record/perf/coverage.h"
#include "tools/record/perf/kernel_build_id.h"
#include "tools/record/perf/probe.h"
#include "tools/record/perf/relay.h"
#include "tools/record/perf/thread_rings.h"
#include "tools/record/perf/tuning.h"
#include "tools/record/sampler/for_stock_perf.h"
#include "tools/record/sampler/synthesize.h"

enum {
    FIRST_ID = 1,
};

struct perf_sampler {
    struct sampler base;
    struct target target;
    struct tuning settings;
    struct sampling_plan plan;
    struct open_events events;
    struct coverage coverage;
    struct relay *relay; /* or NULL */
    bool reads_stacks;
    struct blocked_stacks blocked;
    struct word_map counting_events; /* by thread, CPU and planned event */
    uint64_t lost[RING_KINDS];       /* as far as records have told */
    bool is_stopped;
    perf_record_handler *handler; /* during a drain */
    void *context;
    _Alignas(8) uint8_t renumbered[1 << 16];
};

static uint64_t blocked_stack_id(const struct perf_sampler *sampler)
{
    return FIRST_ID + sampler->plan.events.count;
}

/* The attributes that describe what store_sample writes. */
static struct perf_event_attr stored_attributes(struct perf_event_attr attributes)
{
    bool is_tracepoint = attributes.type == PERF_TYPE_TRACEPOINT;
    attributes.sample_type &= PERF_SAMPLE_CALLCHAIN | (is_tracepoint ? PERF_SAMPLE_RAW : 0);
    attributes.sample_type |= SAMPLE_COMMON_FIELDS;
    attributes.sample_regs_user = attributes.sample_stack_user = 0;
    attributes.read_format = 0;
    attributes.exclude_callchain_user = 0;
    return attributes;
}

static void describe_events(const struct perf_sampler *sampler, struct perf_writer *writer)
{
    VECTOR(const char *) tracepoints = {0};
    uint64_t id = FIRST_ID;
    for (const struct planned_event *planned = sampler->plan.events.items;
         planned->ring == RING_SAMPLES; planned++, id++) {
        struct perf_event_attr stored = stored_attributes(planned->event.attributes);
        stored.mmap = stored.mmap2 = stored.comm = stored.comm_exec = stored.task = id == FIRST_ID;
        stored.context_switch = id == FIRST_ID && sampler->plan.has_switch_records;
        perf_writer_add_event(writer, &stored, planned->event.name, &id, 1);
        if (stored.type == PERF_TYPE_TRACEPOINT)
            vector_push(&tracepoints, planned->event.name);
    }
    if (sampler->reads_stacks) {
        /* The last event of a plan is the silent one for mappings. */
        const struct sampling_plan *plan = &sampler->plan;
        struct perf_event_attr stored =
            stored_attributes(plan->events.items[plan->events.count - 1].event.attributes);
        stored.sample_type |= PERF_SAMPLE_CALLCHAIN;
        id = blocked_stack_id(sampler);
        perf_writer_add_event(writer, &stored, PERF_BLOCKED_STACK_EVENT, &id, 1);
    }
    if (tracepoints.count) {
        struct cursor data =
            tracing_data_collect(tracefs_read, tracepoints.items, tracepoints.count);
        perf_writer_add_tracing_data(writer, data);
        free((void *)data.data);
    }
    vector_free(&tracepoints);
}

/* For the threads of which it is not known how long they have been blocked, or where. */
static void want_all_stacks(struct perf_sampler *sampler)
{
    if (sampler->reads_stacks)
        blocked_stacks_want_all(&sampler->blocked,
                                sampler->target.kind == TARGET_PROCESS ? sampler->target.pid : 0);
    for (size_t i = 0; sampler->reads_stacks && i < sampler->plan.further_pids.count; i++)
        blocked_stacks_want_threads(&sampler->blocked, sampler->plan.further_pids.items[i]);
}

static void describe(struct sampler *base, struct perf_writer *writer, char *const command[])
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    bool samples_kernel = false;
    vector_each (planned, &sampler->plan.events)
        samples_kernel |= !planned->event.attributes.exclude_kernel;
    describe_events(sampler, writer);
    struct build_id kernel = samples_kernel ? kernel_build_id() : (struct build_id){0};
    if (kernel.size)
        perf_writer_add_kernel_build_id(writer, &kernel);
    perf_writer_begin(writer, command, base->error);
    if (samples_kernel)
        write_kernel_mapping(writer, base->id);
    want_all_stacks(sampler);
}

static void start(struct sampler *base)
{
    open_events_start(&((struct perf_sampler *)base)->events);
}

static bool wait_for_records(struct sampler *base, int descriptor, int milliseconds)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    const struct bursts *bursts = &sampler->coverage.thread_clock.bursts;
    uint64_t last_burst = bursts->end;
    bool is_live =
        coverage_wait(&sampler->coverage, &sampler->events, descriptor,
                      blocked_stacks_patience(&sampler->blocked, milliseconds), base->warnings);
    base->is_behind = bursts->is_resting && bursts->end == last_burst;
    return is_live;
}

static uint64_t counting_key(const struct perf_sampler *sampler, uint32_t tid, uint32_t cpu,
                             size_t planned)
{
    return word_of_pair(tid, cpu * (uint32_t)(sampler->plan.events.count + TWIN_KINDS) +
                                 (uint32_t)planned);
}

/* A thread that started during an attach may have two sets of events, and so may its children.
 * On each CPU, the first event that samples it is the one that counts. Wake-ups and the like are
 * told to other threads than the running one, so this cannot judge them. */
static bool is_second_copy(struct perf_sampler *sampler, const struct perf_record *record,
                           const struct open_event *source)
{
    size_t planned = source->planned;
    const char *name = sampler->plan.events.items[planned].event.name;
    if (!open_events_have_several_sets(&sampler->events) ||
        sampler->plan.events.items[planned].is_per_cpu ||
        (record->type != PERF_RECORD_SAMPLE && record->type != PERF_RECORD_SWITCH) ||
        starts_with(name, "sched:sched_wak") || starts_with(name, "sched:sched_stat"))
        return false;
    if (source->twin != TWIN_NONE)
        planned = sampler->plan.events.count + source->twin;
    uint64_t key = counting_key(sampler, record->tid, record->cpu, planned);
    if (!word_map_get(&sampler->counting_events, key))
        word_map_put(&sampler->counting_events, key, source->id);
    return word_map_get(&sampler->counting_events, key) != source->id;
}

static void forget_thread(struct perf_sampler *sampler, uint32_t tid)
{
    vector_each (cpu, &sampler->events.cpus) {
        for (size_t i = 0;
             sampler->counting_events.count && i < sampler->plan.events.count + TWIN_KINDS; i++)
            word_map_remove(&sampler->counting_events,
                            counting_key(sampler, tid, (uint32_t)cpu->cpu, i));
    }
}

static void hand_over_sample(const struct perf_sampler *sampler, struct perf_record *record,
                             uint64_t id)
{
    synthesize_sample(&(struct synthesizer){sampler->handler, sampler->context, id, record->time},
                      *record);
}

/* A CPU's record of a switch also names the other thread, which may be a stranger's. */
static struct cursor as_switch_of_thread(struct perf_record *record, uint64_t words[8])
{
    struct perf_event_header header = {PERF_RECORD_SWITCH, record->misc,
                                       (uint16_t)(record->bytes.size - sizeof *words)};
    record->type = header.type;
    memcpy(words, &header, sizeof header);
    memcpy(words + 1, record->bytes.data + 2 * sizeof *words, header.size - sizeof header);
    return cursor_over(words, header.size);
}

static void hand_over_other(struct perf_sampler *sampler, struct cursor bytes)
{
    static const struct perf_event_attr layout = {.sample_type = SAMPLE_COMMON_FIELDS,
                                                  .sample_id_all = 1};
    memcpy(sampler->renumbered, bytes.data, bytes.size);
    memcpy(sampler->renumbered + bytes.size - sizeof sampler->base.id, &sampler->base.id,
           sizeof sampler->base.id);
    struct perf_record record;
    if (perf_record_parse(&record, cursor_over(sampler->renumbered, bytes.size), &layout))
        sampler->handler(sampler->context, &record);
}

static void hand_over_loss(struct perf_sampler *sampler, enum ring_kind ring, uint64_t count,
                           uint64_t time)
{
    struct synthesizer synthesizer = {sampler->handler, sampler->context, FIRST_ID, time};
    sampler->lost[ring] += count;
    if (ring == RING_MAPPINGS) {
        sampler->base.lost_side_records += count;
    } else if (ring == RING_SAMPLES) {
        synthesize_lost(&synthesizer, count);
    } else {
        synthesize_lost_switches(&synthesizer, count);
        want_all_stacks(sampler);
    }
}

static void take_record(void *context, struct cursor bytes)
{
    struct perf_sampler *sampler = context;
    const struct planned_event *plan = sampler->plan.events.items;
    uint64_t id = perf_record_id(bytes, &plan->event.attributes);
    size_t index = word_map_get(&sampler->events.index_of_id, id);
    if (!index)
        return;
    const struct open_event *source = &sampler->events.all.items[index - 1];
    size_t planned = source->planned;
    struct perf_record record;
    if (!perf_record_parse(&record, bytes, &plan[planned].event.attributes) ||
        is_second_copy(sampler, &record, source))
        return;
    struct synthesizer synthesizer = {sampler->handler, sampler->context, FIRST_ID, record.time};
    if (!coverage_admit(&sampler->coverage, &sampler->events, source, &record, &synthesizer))
        return;
    if (record.type == PERF_RECORD_SAMPLE) {
        if (sampler->relay && record.sample.stack_room)
            record.sample.stack_room = source->stack_room;
        hand_over_sample(sampler, &record, FIRST_ID + planned);
        return;
    }
    if (record.type == PERF_RECORD_LOST) {
        hand_over_loss(sampler, plan[planned].ring, record.lost, record.time);
        return;
    }
    if (record.type == PERF_RECORD_EXIT)
        forget_thread(sampler, record.tid);
    uint64_t words[8];
    if (record.type == PERF_RECORD_SWITCH_CPU_WIDE && sampler->coverage.waits.is_open)
        bytes = as_switch_of_thread(&record, words);
    if (sampler->reads_stacks)
        blocked_stacks_follow(&sampler->blocked, &record);
    hand_over_other(sampler, bytes);
}

static void hand_over_blocked_stacks(struct perf_sampler *sampler)
{
    vector_each (copy, &sampler->blocked.copies) {
        struct perf_record record;
        rings_drain(&sampler->events.rings, copy->time, take_record, sampler);
        if (blocked_stacks_confirm(&sampler->blocked, copy, &record))
            hand_over_sample(sampler, &record, blocked_stack_id(sampler));
    }
    blocked_stacks_drop_copies(&sampler->blocked);
}

/* The kernel tells of a loss with the next record that fits, and at the end none comes. */
static void add_last_losses(struct perf_sampler *sampler, uint64_t time, enum ring_kind ring)
{
    uint64_t lost = open_events_count_lost(&sampler->events, ring);
    if (lost > sampler->lost[ring])
        hand_over_loss(sampler, ring, lost - sampler->lost[ring], time);
}

static void drain(struct sampler *base, uint64_t time, perf_record_handler *handler, void *context)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    tuning_follow_load(&sampler->settings, sampler->events.cpus.count);
    sampler->handler = handler;
    sampler->context = context;
    relay_catch_up(sampler->relay);
    hand_over_blocked_stacks(sampler);
    rings_drain(&sampler->events.rings, time, take_record, sampler);
    coverage_catch_up(&sampler->coverage, &(struct synthesizer){handler, context, FIRST_ID, time});
    blocked_stacks_read(&sampler->blocked, sampler->base.warnings);
    if (!sampler->is_stopped)
        return;
    add_last_losses(sampler, time, RING_SAMPLES);
    add_last_losses(sampler, time, RING_SWITCHES);
    add_last_losses(sampler, time, RING_MAPPINGS);
}

static void stop(struct sampler *base)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    blocked_stacks_read_last(&sampler->blocked, base->warnings);
    open_events_enable(&sampler->events, false);
    tuning_restore(&sampler->settings, base->warnings);
    sampler->is_stopped = true;
}

static void close_sampler(struct sampler *base)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    relay_end(sampler->relay);
    open_events_close(&sampler->events);
    coverage_free(&sampler->coverage);
    tuning_restore(&sampler->settings, base->warnings);
    sampling_plan_free(&sampler->plan);
    blocked_stacks_free(&sampler->blocked);
    word_map_free(&sampler->counting_events);
    free(sampler);
}

/* A ring holds a second of short copies, but an ordinary user's only some 30 whole ones. */
static enum manners manners_for(const struct coverage *coverage)
{
    if (coverage->filter.copies.all.count)
        return PATIENT;
    return coverage->thread_clock.may_burst ? PROMPT : USUAL;
}

static struct sampler *open_sampler(const struct sampler_request *request)
{
    struct target target = request->target;
    const struct sampling_options *options = request->options;
    struct perf_sampler *sampler = allocate(1, sizeof *sampler);
    sampler->base = (struct sampler){.id = FIRST_ID,
                                     .describe = describe,
                                     .start = start,
                                     .wait = wait_for_records,
                                     .drain = drain,
                                     .stop = stop,
                                     .close = close_sampler};
    sampler->target = target;
    bool is_planned = tuning_apply(&sampler->settings, options, request->error) &&
                      sampling_plan_make(&sampler->plan, target, options, request->error);
    if (is_planned)
        sampler->base.method = coverage_choose(&sampler->coverage, &sampler->plan, target);
    if (!is_planned ||
        !open_events_open(&sampler->events, &sampler->plan, target, request->error) ||
        (sampler->plan.has_thread_rings && !thread_rings_open(&sampler->events))) {
        close_sampler(&sampler->base);
        return NULL;
    }
    /* One who has chosen the size of the buffers gets no further ones. */
    if (sampler->plan.events.items[0].has_twin[TWIN_LEAN] && !sampler->plan.has_chosen_ring_size)
        sampler->relay = relay_start(&sampler->events);
    if (!options->sched)
        tuning_choose_manners(&sampler->settings, manners_for(&sampler->coverage));
    /* The memory of other processes than the chosen ones is left alone. */
    sampler->reads_stacks = sampler->plan.has_switch_records && target.kind != TARGET_MACHINE;
    sampler->blocked.stack_size = sampler->plan.stack_size;
    if (sampler->coverage.waits.is_open)
        sampler->blocked.wanted = LONG_WAITS;
    else if (sampler->reads_stacks && !sampler->plan.has_switch_stacks)
        sampler->blocked.wanted = ALL_WAITS;
    return &sampler->base;
}

const struct sampler_kind perf_sampler_kind = {
    .name = "perf",
    .uses_perf_event = true,
    .is_refused = perf_event_is_refused,
    .open = open_sampler,
};
