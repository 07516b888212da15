#include "tools/merge/requests/request_weights.h"

#include "common/dotnet/task_frames.h"
#include "tools/formats/labels.h"
#include "tools/formats/requests.h"

struct observation {
    uint64_t group;
    uint64_t length;
    float *weight;
    bool is_cut;
};

struct observations {
    VECTOR(struct observation) list;
};

static int compare_observations(const void *left, const void *right)
{
    const struct observation *a = left;
    const struct observation *b = right;
    return a->group != b->group     ? COMPARE(a->group, b->group)
           : a->length != b->length ? COMPARE(a->length, b->length)
                                    : COMPARE(a->is_cut, b->is_cut);
}

static void hand_on_in_group(const struct observation *group, size_t count)
{
    double later = 0;
    double factor = 1;
    for (size_t i = 0; i < count; i++)
        later += *group[i].weight;
    for (size_t i = 0; i < count; i++) {
        double own = *group[i].weight;
        later -= own;
        bool hands_on = group[i].is_cut && i + 1 < count;
        *group[i].weight = hands_on ? 0 : (float)(own * factor);
        factor *= hands_on ? 1 + own / LARGER(later, 1) : 1;
    }
}

static void hand_on(struct observations *all)
{
    vector_sort(&all->list, compare_observations);
    for (size_t first = 0, end = 1; first < all->list.count; end++) {
        if (end < all->list.count && all->list.items[end].group == all->list.items[first].group)
            continue;
        hand_on_in_group(&all->list.items[first], end - first);
        first = end;
    }
    vector_free(&all->list);
}

/* Whether it begins within the profile, in a process that rested. */
static bool needs_weight(const struct task_graph *graph, uint32_t thread, uint64_t start)
{
    const struct profile_summary *summary = &graph->profile->summary;
    return task_graph_cycles(graph, thread)->list.count && start >= summary->start_time &&
           start < summary->end_time;
}

static uint64_t group_of(const struct task_graph *graph, uint32_t thread, uint64_t key)
{
    return hash_word(graph->profile->threads.items[thread].process) ^ key;
}

/* One that was cut before it had its endpoint belongs to no group. */
static bool can_be_weighed(const struct task_graph *graph, const struct served_request *request)
{
    return needs_weight(graph, request->row.thread, request->row.start) &&
           (request->was_matched || !request->cut);
}

static void count_seen_requests(struct task_graph *graph)
{
    vector_each (request, &graph->requests) {
        if (can_be_weighed(graph, request))
            watch_cycles_count_seen(task_graph_cycles(graph, request->row.thread),
                                    request->row.start, request->request_class);
    }
    vector_each (cycles, &graph->cycles)
        graph->unweighed_requests += watch_cycles_finish(cycles, &graph->profile->summary);
}

static void weigh_requests(struct task_graph *graph)
{
    struct observations all = {0};
    vector_each (request, &graph->requests) {
        const struct profile_request *row = &request->row;
        request->weight = request->cut ? 0.0F : 1.0F;
        if (!can_be_weighed(graph, request))
            continue;
        request->weight = (float)watch_cycles_weigh_request(task_graph_cycles(graph, row->thread),
                                                            row->start, request->request_class);
        uint64_t end = request->cut ? request->cut : graph->profile->summary.end_time;
        vector_push(&all.list,
                    (struct observation){group_of(graph, row->thread, request->endpoint),
                                         row->duration ? row->duration : end - row->start,
                                         &request->weight, request->cut != 0});
    }
    hand_on(&all);
}

static void weigh_waits(struct task_graph *graph)
{
    struct observations all = {0};
    vector_each (wait, &graph->waits) {
        wait->weight = (float)weight_of_request(&graph->requests.items[wait->request]);
        if (wait->request || !needs_weight(graph, wait->thread, wait->start))
            continue;
        wait->weight =
            (float)watch_cycles_weigh_other(task_graph_cycles(graph, wait->thread), wait->start);
        uint64_t names = word_of_pair(graph->tasks.items[wait->task].name,
                                      graph->tasks.items[wait->awaited].name);
        vector_push(&all.list,
                    (struct observation){group_of(graph, wait->thread, names),
                                         wait->end - wait->start, &wait->weight, wait->is_cut});
    }
    hand_on(&all);
}

void request_weights_set(struct task_graph *graph)
{
    count_seen_requests(graph);
    weigh_requests(graph);
    weigh_waits(graph);
}

/* Early in a burst, a thread may work for a request that began unseen and leaves no sign of it.
 * So only the second half stands for the work outside requests. */
static double weight_of_sample(const struct task_graph *graph, const struct profile_sample *sample)
{
    const struct watch_cycles *cycles = task_graph_cycles(graph, sample->thread);
    const struct watch_cycle *cycle = watch_cycle_at(cycles, sample->time);
    uint32_t request = task_graph_moment(graph, sample->thread, sample->time).request;
    if (request)
        return weight_of_request(&graph->requests.items[request]);
    if (!cycle)
        return 1;
    bool is_late = sample->time >= (cycle->burst_start + cycle->rest_start) / 2;
    return is_late && !labels_are_unknown(graph->profile, sample->labels) &&
                   sample->time < cycle->rest_start
               ? 2 * watch_cycles_weigh_other(cycles, sample->time)
               : 0;
}

static bool *find_event_nodes(const struct profile *profile)
{
    bool *is_event_code = allocate(profile->codes.count, sizeof *is_event_code);
    bool *is_in_event = allocate(profile->stacks.nodes.count, sizeof *is_in_event);
    for (size_t i = 1; i < profile->codes.count; i++)
        is_event_code[i] =
            task_frame_writes_event(profile_string(profile, profile->codes.items[i].name));
    for (size_t i = 1; i < profile->stacks.nodes.count; i++) {
        const struct tree_node *node = &profile->stacks.nodes.items[i];
        is_in_event[i] =
            is_in_event[node->parent] || is_event_code[profile->frames.items[node->label].code];
    }
    free(is_event_code);
    return is_in_event;
}

/* Of one event in one process. */
struct sample_sums {
    double plain, weighed;
};

/* NULL for a sample that stands for itself alone. So does one in the writing of an event, which
 * the rests are without. */
static struct sample_sums *sums_for(const struct task_graph *graph, struct sample_sums *sums,
                                    const bool *is_in_event, const struct profile_sample *sample)
{
    const struct profile *profile = graph->profile;
    const struct profile_thread *thread = &profile->threads.items[sample->thread];
    if (!task_graph_cycles(graph, sample->thread)->list.count || !thread->tid ||
        sample->kind == CODE_UNSAMPLED ||
        (is_in_event[sample->stack] && !task_graph_rests(graph, sample->thread, sample->time)))
        return NULL;
    return &sums[thread->process * profile->events.count + sample->event];
}

/* Samples go on during the rests, so each view's total is known, and the weights keep it. */
void request_weights_give_to_samples(const struct task_graph *graph)
{
    struct profile *profile = graph->profile;
    bool *is_in_event = find_event_nodes(profile);
    struct sample_sums *all = allocate(graph->cycles.count * profile->events.count, sizeof *all);
    vector_each (sample, &profile->samples) {
        struct sample_sums *sums = sums_for(graph, all, is_in_event, sample);
        if (!sums)
            continue;
        sums->plain += (double)sample->period;
        sums->weighed += (double)sample->period * weight_of_sample(graph, sample);
    }
    vector_each (sample, &profile->samples) {
        const struct sample_sums *sums = sums_for(graph, all, is_in_event, sample);
        if (sums && sums->weighed > 0)
            sample_set_request_weight(sample, weight_of_sample(graph, sample) * sums->plain /
                                                  sums->weighed);
    }
    free(all);
    free(is_in_event);
}
