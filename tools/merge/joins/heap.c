#include "tools/merge/joins/heap.h"

#include "common/event_names.h"
#include "common/event_record.h"
#include "tools/base/message.h"
#include "tools/merge/joins/event_stacks.h"
#include "tools/merge/joins/survivors.h"

enum {
    MOST_SAMPLES = 1 << 14 /* of one process; the agent follows fewer objects */
};

/* Of one log. */
struct process_heap {
    struct word_map sites; /* by number */
    bool is_on, was_turned_off;
};

struct heaps {
    struct sample_merger *merger;
    struct event_stacks stacks;
    struct word_map by_log;
    VECTOR(struct profile_sample) samples;
    struct allocation_sites lasting; /* for the next window */
    bool has_taken_over, lacks_survivors;
    bool was_on;
};

static void *create(struct sample_merger *merger)
{
    struct heaps *heaps = allocate(1, sizeof *heaps);
    heaps->merger = heaps->stacks.merger = merger;
    return heaps;
}

static struct process_heap *heap_of_log(struct heaps *heaps, uint64_t pid, uint64_t log)
{
    uint64_t key = hash_word(log) ^ pid;
    if (!pointer_map_get(&heaps->by_log, key))
        pointer_map_put(&heaps->by_log, key, allocate(1, sizeof(struct process_heap)));
    return pointer_map_get(&heaps->by_log, key);
}

static struct allocation_site *site_in(struct process_heap *heap, uint64_t number)
{
    if (!pointer_map_get(&heap->sites, number))
        pointer_map_put(&heap->sites, number, allocate(1, sizeof(struct allocation_site)));
    struct allocation_site *site = pointer_map_get(&heap->sites, number);
    site->number = number;
    return site;
}

static void forget_sites(struct process_heap *heap)
{
    pointer_map_each (struct allocation_site, site, &heap->sites)
        free(site);
    word_map_free(&heap->sites);
    heap->sites = (struct word_map){0};
}

static struct process_heap *heap_of(struct heaps *heaps, const struct process *process)
{
    if (!heaps->has_taken_over && heaps->merger->trace) {
        struct allocation_sites earlier = {0};
        heaps->lacks_survivors =
            !survivors_take_over(heaps->merger->trace, heaps->merger->profile, &earlier);
        vector_each (site, &earlier.all)
            *site_in(heap_of_log(heaps, site->pid, site->log), site->number) = *site;
        vector_free(&earlier.all);
    }
    heaps->has_taken_over = true;
    return heap_of_log(heaps, process->pid, process->stream->log.header.began);
}

static void take_groups(struct heaps *heaps, struct process_heap *heap, unsigned groups,
                        bool is_early)
{
    heap->is_on = event_groups_have(groups, JITAGENT_GROUP_HEAP);
    heaps->was_on |= heap->is_on && !is_early;
    if (heap->is_on && heap->was_turned_off)
        forget_sites(heap);
    heap->was_turned_off = !heap->is_on && !is_early;
}

static void take_event(void *state, struct thread *thread, const struct code_record *record)
{
    struct heaps *heaps = state;
    if (record->event.type != JITAGENT_LOG_GROUPS_ARE_ON &&
        record->event.type != JITAGENT_EVENT_HEAP)
        return;
    struct process_heap *heap = heap_of(heaps, thread->process);
    bool is_early = record->time < heaps->merger->profile->summary.start_time;
    if (record->event.type == JITAGENT_LOG_GROUPS_ARE_ON) {
        take_groups(heaps, heap, record->event.flags, is_early);
        return;
    }
    struct event_record read;
    if (is_early || !event_record_read(&read, record))
        return;
    const struct jitagent_event *event = &read.event;
    struct allocation_site *site = site_in(heap, event_number(event, "site"));
    heaps->was_on = true;
    if (event_number(event, "ended")) {
        word_map_remove(&heap->sites, site->number);
        free(site);
        return;
    }
    site->bytes = event_number(event, "bytes");
    site->samples = event_number(event, "samples");
    site->time = record->time;
    const char *type = event_text(event, "type");
    if (!site->stack && (*type || event_has_stack(event)))
        site->stack = event_stacks_add(&heaps->stacks, thread, event,
                                       event_stacks_leaf(&heaps->stacks, type), &site->end);
}

/* Threads with the same stack share a site, so its objects are no single thread's. */
static uint32_t add_thread(struct sample_merger *merger, const struct process *process)
{
    struct profile *profile = merger->profile;
    struct profile_thread thread = {process->tag, 0, profile_intern(profile, "[all threads]")};
    if (!thread.process) {
        struct profile_process added = {
            process->pid, profile_intern(profile, process->name),
            profile_intern(profile, machine_attributes(&merger->machine, process))};
        thread.process = (uint32_t)profile->processes.count;
        vector_push(&profile->processes, added);
    }
    vector_push(&profile->threads, thread);
    return (uint32_t)profile->threads.count - 1;
}

/* One for each followed object, since their number tells `diff` how much is chance. */
static void add_samples(struct heaps *heaps, const struct allocation_site *site, uint32_t thread,
                        uint64_t count)
{
    struct profile *profile = heaps->merger->profile;
    struct profile_sample sample = {.time = LARGER(site->time, profile->summary.start_time),
                                    .stack = site->stack,
                                    .thread = thread,
                                    .end = site->end};
    if (!sample.stack) {
        uint32_t frame = event_stacks_leaf(&heaps->stacks, "[allocated earlier]");
        sample.stack = tree_add_path(&profile->stacks, &frame, 1);
        sample.end = STACK_CHAIN_ENDED;
    }
    for (uint64_t i = 0; i < count; i++) {
        sample.period = site->bytes / count + (i < site->bytes % count);
        vector_push(&heaps->samples, sample);
    }
}

static void end_process(void *state, const struct process *process)
{
    struct heaps *heaps = state;
    if (!process->stream || process->stream->format != SOURCE_LOG)
        return;
    struct process_heap *heap = heap_of(heaps, process);
    heaps->was_on |= heap->is_on || heap->sites.count;
    uint32_t thread = 0;
    uint64_t room = MOST_SAMPLES;
    pointer_map_each (struct allocation_site, site, &heap->sites) {
        site->pid = process->pid;
        site->log = process->stream->log.header.began;
        if (!heap->was_turned_off)
            vector_push(&heaps->lasting.all, *site);
        if (!site->bytes)
            continue;
        uint64_t count = LARGER(SMALLER(site->samples, room), 1);
        room -= SMALLER(count, room);
        thread = thread ? thread : add_thread(heaps->merger, process);
        add_samples(heaps, site, thread, count);
    }
    forget_sites(heap);
}

static void finish(void *state)
{
    struct heaps *heaps = state;
    struct sample_merger *merger = heaps->merger;
    struct profile *profile = merger->profile;
    if (!heaps->was_on)
        return;
    vector_sort(&heaps->samples, compare_first_word);
    vector_each (sample, &heaps->samples) {
        sample->event = (uint16_t)profile->events.count;
        vector_push(&profile->samples, *sample);
    }
    struct profile_event added = {.name = profile_intern(profile, "heap"), .view = VIEW_HEAP};
    vector_push(&profile->events, added);
    if (heaps->lacks_survivors)
        warn_to(&merger->warnings, "the heap view lacks objects from before this window: the one "
                                   "before it was not merged, or is of another recording");
    struct error error = {0};
    if (merger->trace && !survivors_hand_on(merger->trace, profile, &heaps->lasting, &error))
        warn_to(&merger->warnings, "the next window's heap view will lack this one's objects: %s",
                error.message);
}

static void destroy(void *state)
{
    struct heaps *heaps = state;
    pointer_map_each (struct process_heap, heap, &heaps->by_log) {
        forget_sites(heap);
        free(heap);
    }
    word_map_free(&heaps->by_log);
    event_stacks_free(&heaps->stacks);
    vector_free(&heaps->samples);
    vector_free(&heaps->lasting.all);
    free(heaps);
}

const struct join heap_join = {
    .create = create,
    .take_event = take_event,
    .end_process = end_process,
    .finish = finish,
    .destroy = destroy,
};
