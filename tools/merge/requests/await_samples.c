#include "tools/merge/requests/await_samples.h"

#include "tools/formats/requests.h"

enum {
    DEEPEST_COMBINATION = 16,
    HANDOVER_NANOSECONDS = 5000, /* from the end of a task to its awaiter, on the same thread */
};

struct interval {
    uint64_t start, end;
};

struct coverage {
    const struct task_graph *graph;
    uint32_t *first_awaited, *next_awaited; /* by task: lists of those with the same awaiter */
    VECTOR(struct interval) lives;
};

static void add_lives(struct coverage *coverage, uint32_t number, unsigned depth)
{
    const struct async_task *task = &coverage->graph->tasks.items[number];
    if (task_has_code(task)) {
        vector_push(&coverage->lives,
                    (struct interval){task->created, task->ended ? task->ended : UINT64_MAX});
        return;
    }
    for (uint32_t inner = coverage->first_awaited[number]; inner && depth < DEEPEST_COMBINATION;
         inner = coverage->next_awaited[inner])
        add_lives(coverage, inner, depth + 1);
}

static uint64_t time_not_covered(struct coverage *coverage, uint32_t awaited, struct interval wait)
{
    coverage->lives.count = 0;
    if (awaited)
        add_lives(coverage, awaited, 0);
    vector_sort(&coverage->lives, compare_first_word);
    uint64_t sum = 0;
    vector_each (life, &coverage->lives) {
        sum += SMALLER(LARGER(life->start, wait.start), wait.end) - wait.start;
        wait.start = SMALLER(LARGER(life->end, wait.start), wait.end);
    }
    sum += wait.end - wait.start;
    return coverage->lives.count && sum < HANDOVER_NANOSECONDS ? 0 : sum;
}

/* The requests that a burst saw whole stand for those too. */
static bool may_be_of_unseen_request(const struct task_graph *graph, const struct task_wait *wait,
                                     const struct profile_sample *sample)
{
    return !wait->request &&
           watch_cycles_saw_requests(task_graph_cycles(graph, wait->thread), wait->start) &&
           (sample->end != STACK_WHOLE || task_graph_lacks_request(graph, wait->task));
}

void await_samples_add(struct task_graph *graph, struct logical_stacks *stacks)
{
    struct profile *profile = graph->profile;
    struct coverage coverage = {graph,
                                allocate(graph->tasks.count, sizeof(uint32_t)),
                                allocate(graph->tasks.count, sizeof(uint32_t)),
                                {0}};
    for (uint32_t i = 1; i < graph->tasks.count; i++) {
        coverage.next_awaited[i] = coverage.first_awaited[graph->tasks.items[i].awaiter];
        coverage.first_awaited[graph->tasks.items[i].awaiter] = i;
    }
    struct profile_event event = {.name = profile_intern(profile, profile_views[VIEW_AWAIT].name),
                                  .view = VIEW_AWAIT};
    vector_push(&profile->events, event);
    vector_sort(&graph->waits, compare_first_word);
    vector_each (wait, &graph->waits) {
        struct interval seen = {LARGER(wait->start, profile->summary.start_time),
                                SMALLER(wait->end, profile->summary.end_time)};
        if (seen.start >= seen.end || wait->weight <= 0)
            continue;
        struct profile_sample sample = {
            .time = seen.start,
            .period = time_not_covered(&coverage, wait->awaited, seen),
            .thread = wait->thread,
            .event = (uint16_t)(profile->events.count - 1),
            .labels = graph->requests.items[wait->request].row.labels,
        };
        if (!sample.period || !logical_stacks_of_wait(stacks, &sample, wait) ||
            may_be_of_unseen_request(graph, wait, &sample))
            continue;
        if (task_graph_cycles(graph, wait->thread)->list.count) {
            sample_set_request_weight(&sample, wait->weight);
            sample.period = (uint64_t)((double)sample.period * sample_request_weight(&sample));
        }
        vector_push(&profile->samples, sample);
    }
    free(coverage.first_awaited);
    free(coverage.next_awaited);
    vector_free(&coverage.lives);
}
