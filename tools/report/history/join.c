#include "tools/report/history/join.h"

#include "tools/report/history/join_tables.h"

enum {
    MOST_SAMPLES = 30000000 /* take about 2 GB */
};

struct heap_state {
    VECTOR(struct profile_sample) samples;
    size_t part; /* that it is from */
};

struct join {
    struct profile *whole;
    struct table_indexes indexes;
    struct word_map heaps;     /* by process and event */
    struct word_map schedules; /* their places from 1, by thread */
    struct word_map notes, scopes;
    bool lacks_dates;
    bool mixes_architectures;

    /* Of the part that is being added. */
    const struct profile *part;
    struct renumbering numbers;
    uint64_t shift; /* from its clock to the whole's */
};

struct join *join_begin(struct profile *whole)
{
    struct join *join = allocate(1, sizeof *join);
    profile_init(whole);
    join->whole = whole;
    return join;
}

static void add_summary(struct join *join)
{
    struct profile_summary *whole = &join->whole->summary;
    const struct profile_summary *part = &join->part->summary;
    const uint64_t undated_start = UINT64_C(1) << 60; /* leaves room for what came before it */
    uint64_t start = part->wall_start_time ? part->wall_start_time
                     : whole->end_time     ? whole->end_time
                                           : undated_start;
    uint64_t duration = part->end_time - part->start_time;
    join->shift = start - part->start_time;
    join->lacks_dates |= !part->wall_start_time;
    join->whole->covered_time +=
        start + duration - SMALLER(LARGER(start, whole->end_time), start + duration);
    whole->start_time = join->whole->part_count++ ? SMALLER(whole->start_time, start) : start;
    whole->end_time = LARGER(whole->end_time, start + duration);
    whole->wall_start_time = join->lacks_dates ? 0 : whole->start_time;
    whole->lost_samples += part->lost_samples;
    whole->command = whole->command ? whole->command : join->numbers.strings[part->command];
    vector_each (note, &join->part->notes) {
        uint32_t text = join->numbers.strings[*note];
        if (!word_map_get(&join->notes, text))
            vector_push(&join->whole->notes, text);
        word_map_put(&join->notes, text, true);
    }
}

/* Whichever clock took the samples, they are of CPU time. */
static uint16_t join_event(struct join *join, struct profile_event event, const bool *is_taken)
{
    struct profile *whole = join->whole;
    event.name = join->numbers.strings[event.name];
    bool is_clock = event_is_clock(profile_string(whole, event.name));
    for (size_t i = 1; i < whole->events.count; i++) {
        struct profile_event *known = &whole->events.items[i];
        bool is_alike = known->name == event.name ||
                        (is_clock && event_is_clock(profile_string(whole, known->name))) ||
                        (event.view != VIEW_CPU && (known->flags ^ event.flags) & EVENT_IS_SUMMED);
        if (known->view != event.view || !is_alike || is_taken[i])
            continue;
        known->frequency = known->frequency == event.frequency ? event.frequency : 0;
        known->lost += event.lost;
        known->flags |= event.flags;
        return (uint16_t)i;
    }
    vector_push(&whole->events, event);
    return (uint16_t)(whole->events.count - 1);
}

static void replace_heap(struct join *join, struct profile_sample sample)
{
    uint64_t key = word_of_pair(join->whole->threads.items[sample.thread].process, sample.event);
    struct heap_state *heap = pointer_map_get(&join->heaps, key);
    if (!heap)
        pointer_map_put(&join->heaps, key, heap = allocate(1, sizeof *heap));
    if (heap->part != join->whole->part_count)
        heap->samples.count = 0;
    heap->part = join->whole->part_count;
    vector_push(&heap->samples, sample);
}

static void add_samples(struct join *join)
{
    const struct profile *part = join->part;
    const struct renumbering *numbers = &join->numbers;
    uint16_t *events = allocate(part->events.count, sizeof *events);
    bool *is_taken = allocate(join->whole->events.count + part->events.count, sizeof *is_taken);
    for (size_t i = 1; i < part->events.count; i++) {
        events[i] = join_event(join, part->events.items[i], is_taken);
        is_taken[events[i]] = true;
    }
    vector_each (given, &part->samples) {
        struct profile_sample sample = *given;
        sample.time += join->shift;
        sample.stack = numbers->stacks[sample.stack];
        sample.logical_stack = numbers->stacks[sample.logical_stack];
        sample.thread = numbers->threads[sample.thread];
        sample.event = events[sample.event];
        sample.details = numbers->strings[sample.details];
        sample.labels = numbers->labels[sample.labels];
        if (part->events.items[given->event].view == VIEW_HEAP)
            replace_heap(join, sample);
        else
            vector_push(&join->whole->samples, sample);
    }
    free(is_taken);
    free(events);
}

static void add_runtime_event(struct join *join, struct profile_runtime_event event)
{
    const struct renumbering *numbers = &join->numbers;
    for (uint32_t i = 0; i < event.field_count; i++) {
        struct profile_field field = join->part->fields.items[event.first_field + i];
        field.name = numbers->strings[field.name];
        field.value = field.type == FIELD_TEXT ? numbers->strings[field.value] : field.value;
        vector_push(&join->whole->fields, field);
    }
    event.first_field = (uint32_t)join->whole->fields.count - event.field_count;
    event.time += join->shift;
    event.thread = numbers->threads[event.thread];
    event.name = numbers->strings[event.name];
    event.stack = numbers->stacks[event.stack];
    event.labels = numbers->labels[event.labels];
    vector_push(&join->whole->runtime_events, event);
}

static void add_request(struct join *join, struct profile_request request)
{
    request.start += join->shift;
    request.labels = join->numbers.labels[request.labels];
    request.thread = join->numbers.threads[request.thread];
    vector_push(&join->whole->requests, request);
}

static void add_schedule(struct join *join, const struct profile_schedule *row)
{
    uint32_t thread = join->numbers.threads[row->thread];
    size_t place = word_map_get(&join->schedules, thread);
    if (!place) {
        vector_push(&join->whole->schedules, (struct profile_schedule){.thread = thread});
        word_map_put(&join->schedules, thread, place = join->whole->schedules.count);
    }
    struct profile_schedule *sum = &join->whole->schedules.items[place - 1];
    sum->running += row->running;
    sum->waiting += row->waiting;
    sum->blocked += row->blocked;
    sum->latency_sum += row->latency_sum;
    sum->switches += row->switches;
    sum->wakeups += row->wakeups;
    sum->migrations += row->migrations;
    if (row->latency_max > sum->latency_max) {
        sum->latency_max = row->latency_max;
        sum->latency_max_time = row->latency_max_time + join->shift;
    }
}

static void add_scope(struct join *join, const struct profile_scope *given)
{
    const uint32_t *strings = join->numbers.strings;
    struct profile_scope scope = {strings[given->name], strings[given->type],
                                  strings[given->name_space]};
    if (!word_map_get(&join->scopes, scope.name))
        vector_push(&join->whole->scopes, scope);
    word_map_put(&join->scopes, scope.name, true);
}

static int compare_scopes(const void *left, const void *right)
{
    return COMPARE(((const struct profile_scope *)left)->name,
                   ((const struct profile_scope *)right)->name);
}

/* Listings are disassembled for the profile's one architecture. */
static void add_architecture(struct join *join)
{
    uint32_t *known = &join->whole->summary.architecture;
    uint32_t given = join->numbers.strings[join->part->summary.architecture];
    join->mixes_architectures |= *known && given && *known != given;
    *known = *known ? *known : given;
}

bool join_add(struct join *join, const struct profile *part, struct error *error)
{
    struct profile *whole = join->whole;
    if (whole->samples.count + part->samples.count > MOST_SAMPLES ||
        whole->events.count + part->events.count > UINT16_MAX)
        return error_set(error,
                         "together the recordings have over %d million samples, or too many kinds "
                         "of them; choose fewer with --from and --to",
                         MOST_SAMPLES / 1000000);
    join->part = part;
    join->numbers = join_tables(whole, &join->indexes, part);
    add_summary(join);
    add_architecture(join);
    add_samples(join);
    vector_each (event, &part->runtime_events)
        add_runtime_event(join, *event);
    vector_each (request, &part->requests)
        add_request(join, *request);
    vector_each (row, &part->schedules)
        add_schedule(join, row);
    vector_each (scope, &part->scopes)
        add_scope(join, scope);
    vector_each (throttling, &part->throttlings) {
        vector_push(&whole->throttlings, *throttling);
        whole->throttlings.items[whole->throttlings.count - 1].time += join->shift;
    }
    renumbering_free(&join->numbers);
    return true;
}

/* Needed where recordings overlap. The items begin with their time. */
static void put_in_order(void *items, size_t count, size_t size)
{
    for (const char *item = items; item && item + size < (char *)items + count * size;
         item += size) {
        if (compare_first_word(item, item + size) > 0) {
            qsort(items, count, size, compare_first_word);
            return;
        }
    }
}

void join_end(struct join *join)
{
    struct profile *whole = join->whole;
    put_in_order(whole->samples.items, whole->samples.count, sizeof *whole->samples.items);
    put_in_order(whole->runtime_events.items, whole->runtime_events.count,
                 sizeof *whole->runtime_events.items);
    pointer_map_each (struct heap_state, heap, &join->heaps) {
        vector_append(&whole->samples, heap->samples.items, heap->samples.count);
        vector_free(&heap->samples);
        free(heap);
    }
    vector_each (code, &whole->codes)
        code->byte_count = join->mixes_architectures ? 0 : code->byte_count;
    vector_sort(&whole->scopes, compare_scopes);
    profile_compare_periods(whole);
    hash_index_free(&whole->stacks.index);
    table_indexes_free(&join->indexes);
    word_map_free(&join->heaps);
    word_map_free(&join->schedules);
    word_map_free(&join->notes);
    word_map_free(&join->scopes);
    free(join);
}
