#include "tools/merge/joins/requests.h"

#include "common/event_names.h"
#include "common/text.h"
#include "tools/formats/labels.h"
#include "tools/merge/requests/await_samples.h"
#include "tools/merge/requests/fact_replay.h"
#include "tools/merge/requests/request_times.h"
#include "tools/merge/requests/request_weights.h"

struct request_joiner {
    struct sample_merger *merger;
    VECTOR(struct process_facts) processes; /* by their numbers in the profile */
    struct word_map has_facts;              /* other than losses */
};

static void *create(struct sample_merger *merger)
{
    return copy_bytes(&(struct request_joiner){.merger = merger}, sizeof(struct request_joiner));
}

static void take_fact(void *state, const struct thread_fact *fact)
{
    struct request_joiner *joiner = state;
    bool is_loss = fact->type == THREAD_FACTS_LOST;
    if (!is_loss && (fact->type < FACT_WATCH_BEGINS || fact->type > FACT_LAST))
        return;
    while (joiner->processes.count <= fact->process)
        vector_push(&joiner->processes, (struct process_facts){0});
    facts_add(&joiner->processes.items[fact->process], fact->time, fact->thread,
              is_loss ? FACT_LOSS : fact->type, fact->data);
    if (!is_loss)
        word_map_put(&joiner->has_facts, fact->process, true);
}

static const char *endpoint_of(const struct task_graph *graph, const struct served_request *request)
{
    const unsigned method_not_allowed = 405;
    uint32_t name = (uint32_t)word_map_get(&graph->endpoint_names, request->endpoint);
    if (name)
        return profile_string(graph->profile, name);
    return !request->was_matched || request->row.status == method_not_allowed ? "(unmatched)"
                                                                              : "(route withheld)";
}

static uint32_t with_request(const struct task_graph *graph, uint32_t set, uint32_t number)
{
    struct profile *profile = graph->profile;
    const struct served_request *request = &graph->requests.items[number];
    if (!number || (!set && request->row.labels))
        return number ? request->row.labels : set;
    char buffer[24];
    struct text id = text_over(buffer, sizeof buffer);
    text_add_number(&id, number, 10);
    set = labels_with(profile, set, LABEL_ENDPOINT, endpoint_of(graph, request));
    set = labels_with(profile, set, LABEL_REQUEST, id.data);
    if (request->trace_id)
        set = labels_with(profile, set, LABEL_TRACE, profile_string(profile, request->trace_id));
    if (request->span_id)
        set = labels_with(profile, set, LABEL_SPAN, profile_string(profile, request->span_id));
    return set;
}

static void join_samples(const struct task_graph *graph, struct logical_stacks *stacks)
{
    struct profile *profile = graph->profile;
    vector_each (sample, &profile->samples) {
        const struct profile_thread *thread = &profile->threads.items[sample->thread];
        if (!thread->tid || !word_map_get(&graph->is_watched, thread->process))
            continue;
        if (sample->kind == CODE_UNSAMPLED) /* its time says nothing of what it was for */
            continue;
        struct moment moment = task_graph_moment(graph, sample->thread, sample->time);
        sample->labels = with_request(graph, sample->labels, moment.request);
        if (!moment.request && !sample->labels &&
            (task_graph_lacks_request(graph, moment.task) ||
             task_graph_rests(graph, sample->thread, sample->time)))
            sample->labels = labels_unknown(profile);
        logical_stacks_add_to(stacks, sample, moment.task);
    }
}

/* The event of a wait for a task comes just before the wait, whose length only facts tell. */
static void join_events(const struct task_graph *graph)
{
    struct profile *profile = graph->profile;
    uint32_t task_wait = strings_find(&profile->strings, event_type_name(JITAGENT_EVENT_TASK_WAIT));
    vector_each (event, &profile->runtime_events) {
        struct moment moment = task_graph_moment(graph, event->thread, event->time);
        event->labels = with_request(graph, event->labels, moment.request);
        if (!event->labels && task_graph_rests(graph, event->thread, event->time))
            event->labels = labels_unknown(profile);
        const struct thread_history *history = &graph->threads.items[event->thread];
        size_t next = vector_count_at_most(&history->blocks, event->time - 1);
        if (event->name != task_wait || next >= history->blocks.count ||
            task_graph_rests(graph, event->thread, event->time))
            continue;
        event->duration = history->blocks.items[next].end - event->time;
        double weight =
            watch_cycles_weigh_other(task_graph_cycles(graph, event->thread), event->time);
        event->repeats = (uint32_t)SMALLER((event->repeats + 1.0) * weight - 0.5, UINT32_MAX);
    }
}

/* A request counts in the window in which it ends. */
static void add_rows(const struct task_graph *graph)
{
    struct profile *profile = graph->profile;
    vector_each (request, &graph->requests) {
        uint64_t end = request->row.start + request->row.duration;
        request->row.weight =
            task_graph_cycles(graph, request->row.thread)->list.count ? request->weight : 0;
        if (request->row.duration && end >= profile->summary.start_time &&
            end < profile->summary.end_time)
            vector_push(&profile->requests, request->row);
    }
}

static void label_requests(struct task_graph *graph)
{
    const struct profile_summary *summary = &graph->profile->summary;
    for (uint32_t i = 1; i < graph->requests.count; i++) {
        struct profile_request *row = &graph->requests.items[i].row;
        if (row->start <= summary->end_time &&
            (!row->duration || row->start + row->duration >= summary->start_time))
            row->labels = with_request(graph, 0, i);
    }
}

static void tell_of_rests(const struct task_graph *graph, struct warnings *warnings)
{
    double rested = 0;
    vector_each (cycles, &graph->cycles)
        rested = LARGER(rested, watch_cycles_rested(cycles, &graph->profile->summary));
    if (rested > 0)
        warn_to(warnings,
                "requests and tasks came too fast to follow all, so for %.0f%% of the time they "
                "were only counted; figures by endpoint, logical stacks and awaits are estimates",
                LARGER(100 * rested, 1));
    vector_each (request, &graph->requests) {
        if (request->cut && request->weight > 0)
            warn_to(warnings,
                    "about %.0f requests for %s are not counted: they outlasted the bursts, after "
                    "%.0f ms",
                    request->weight, endpoint_of(graph, request),
                    (double)(request->cut - request->row.start) / 1e6);
    }
    if (graph->unweighed_requests >= 1)
        warn_to(warnings,
                "%.0f requests are not counted: no burst saw one like them; record for longer",
                graph->unweighed_requests);
}

static void finish(void *state)
{
    struct request_joiner *joiner = state;
    if (!joiner->has_facts.count)
        return;
    struct task_graph graph;
    task_graph_init(&graph, joiner->merger->profile);
    for (size_t i = 0; i < joiner->processes.count; i++) {
        if (!word_map_get(&joiner->has_facts, i))
            continue;
        word_map_put(&graph.is_watched, i, true);
        facts_replay(&joiner->processes.items[i], &graph);
    }
    if (graph.losses)
        warn_to(&joiner->merger->warnings,
                "the log of requests and tasks has %zu gaps; requests and awaits that were under "
                "way at those are not counted",
                graph.losses);
    struct logical_stacks stacks;
    logical_stacks_init(&stacks, &graph);
    request_weights_set(&graph);
    tell_of_rests(&graph, &joiner->merger->warnings);
    label_requests(&graph);
    join_samples(&graph, &stacks);
    request_weights_give_to_samples(&graph);
    join_events(&graph);
    request_times_split(&graph);
    add_rows(&graph);
    await_samples_add(&graph, &stacks);
    logical_stacks_free(&stacks);
    task_graph_free(&graph);
}

static void destroy(void *state)
{
    struct request_joiner *joiner = state;
    vector_each (facts, &joiner->processes) {
        vector_free(&facts->list);
        vector_free(&facts->data);
    }
    vector_free(&joiner->processes);
    word_map_free(&joiner->has_facts);
    free(joiner);
}

const struct join requests_join = {
    .create = create,
    .take_fact = take_fact,
    .finish = finish,
    .destroy = destroy,
};
