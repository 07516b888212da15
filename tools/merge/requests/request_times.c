#include "tools/merge/requests/request_times.h"

#include "common/event_names.h"

enum state {
    STATE_RUNNING,
    STATE_BLOCKED, /* within running */
    STATE_READY,
    STATE_COUNT,
};

struct edge {
    uint64_t time;
    uint32_t request;
    uint8_t state;
    int8_t change;
};

struct pause {
    uint64_t start, end;
    uint64_t before; /* the sum of the earlier ones */
};

struct pauses {
    VECTOR(struct pause) in_order;
};

struct splitter {
    struct task_graph *graph;
    struct pauses *pauses; /* by process */
    VECTOR(struct edge) edges;
};

static struct pauses *pauses_of(const struct splitter *splitter, uint32_t thread)
{
    return &splitter->pauses[splitter->graph->profile->threads.items[thread].process];
}

static uint64_t paused_until(const struct pauses *pauses, uint64_t time)
{
    size_t count = vector_count_at_most(&pauses->in_order, time);
    const struct pause *last = count ? &pauses->in_order.items[count - 1] : NULL;
    return last ? last->before + SMALLER(time, last->end) - last->start : 0;
}

static void add_pause(struct splitter *splitter, const struct profile_runtime_event *event)
{
    const struct profile_field *length = event_field(splitter->graph->profile, event, "pause");
    struct pauses *pauses = pauses_of(splitter, event->thread);
    size_t count = pauses->in_order.count;
    uint64_t start = LARGER(event->time, count ? pauses->in_order.items[count - 1].end : 0);
    struct pause pause = {start, start + (length ? length->value : 0), paused_until(pauses, start)};
    vector_push(&pauses->in_order, pause);
}

static uint64_t *parts_at(const struct splitter *splitter, uint32_t thread, uint64_t time)
{
    struct task_graph *graph = splitter->graph;
    return graph->requests.items[task_graph_moment(graph, thread, time).request].row.parts;
}

static void add_events_and_samples(struct splitter *splitter)
{
    const struct profile *profile = splitter->graph->profile;
    vector_each (event, &profile->runtime_events) {
        const char *name = profile_string(profile, event->name);
        if (strcmp(name, event_type_name(JITAGENT_EVENT_GC)) == 0)
            add_pause(splitter, event);
        else if (strcmp(name, event_type_name(JITAGENT_EVENT_LOCK)) == 0)
            parts_at(splitter, event->thread, event->time)[PART_LOCKS] +=
                event->duration * (event->repeats + (uint64_t)1);
    }
    size_t clock = 1;
    while (clock < profile->events.count &&
           !event_is_clock(profile_string(profile, profile->events.items[clock].name)))
        clock++;
    vector_each (sample, &profile->samples) {
        const struct pauses *pauses = pauses_of(splitter, sample->thread);
        if (sample->event == clock && sample->kind != CODE_UNSAMPLED &&
            paused_until(pauses, sample->time) == paused_until(pauses, sample->time + 1))
            parts_at(splitter, sample->thread, sample->time)[PART_CPU] += sample->period;
    }
}

static void add_span(struct splitter *splitter, uint32_t request, enum state state, uint64_t start,
                     uint64_t end)
{
    const struct profile_request *row = &splitter->graph->requests.items[request].row;
    start = LARGER(start, row->start);
    end = SMALLER(end, row->start + row->duration);
    if (start >= end)
        return;
    vector_push(&splitter->edges, (struct edge){start, request, (uint8_t)state, 1});
    vector_push(&splitter->edges, (struct edge){end, request, (uint8_t)state, -1});
}

static void add_spans(struct splitter *splitter)
{
    vector_each (thread, &splitter->graph->threads) {
        const struct moment *moments = thread->moments.items;
        for (size_t i = 1; i < thread->moments.count; i++)
            add_span(splitter, moments[i - 1].request, STATE_RUNNING, moments[i - 1].time,
                     moments[i].time);
        vector_each (block, &thread->blocks)
            add_span(splitter, block->request, STATE_BLOCKED, block->start, block->end);
    }
    vector_each (wait, &splitter->graph->waits)
        add_span(splitter, wait->request, STATE_READY, wait->ready, wait->end);
}

static int compare_edges(const void *left, const void *right)
{
    const struct edge *a = left;
    const struct edge *b = right;
    return a->request != b->request ? COMPARE(a->request, b->request) : COMPARE(a->time, b->time);
}

/* A request runs at its start and at its end, so its edges span all of it. */
static void charge_spans(struct splitter *splitter)
{
    int counts[STATE_COUNT] = {0};
    for (size_t i = 1; i < splitter->edges.count; i++) {
        const struct edge *from = &splitter->edges.items[i - 1];
        const struct edge *to = from + 1;
        counts[from->state] += from->change;
        if (from->request != to->request)
            continue;
        struct profile_request *row = &splitter->graph->requests.items[from->request].row;
        const struct pauses *pauses = pauses_of(splitter, row->thread);
        uint64_t length = to->time - from->time;
        uint64_t paused = paused_until(pauses, to->time) - paused_until(pauses, from->time);
        bool is_running = counts[STATE_RUNNING] > counts[STATE_BLOCKED];
        if (is_running || counts[STATE_READY]) {
            row->parts[PART_GC] += paused;
            row->parts[PART_POOL] += is_running ? 0 : length - paused;
        } else {
            row->parts[counts[STATE_BLOCKED] ? PART_BLOCKED : PART_AWAITING] += length;
        }
    }
}

void request_times_split(struct task_graph *graph)
{
    size_t processes = graph->profile->processes.count;
    struct splitter splitter = {graph, allocate(processes, sizeof *splitter.pauses), {0}};
    add_events_and_samples(&splitter);
    add_spans(&splitter);
    vector_sort(&splitter.edges, compare_edges);
    charge_spans(&splitter);
    for (size_t i = 0; i < processes; i++)
        vector_free(&splitter.pauses[i].in_order);
    free(splitter.pauses);
    vector_free(&splitter.edges);
}
