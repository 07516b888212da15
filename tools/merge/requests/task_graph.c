#include "tools/merge/requests/task_graph.h"

void task_graph_init(struct task_graph *graph, struct profile *profile)
{
    *graph = (struct task_graph){.profile = profile};
    vector_push(&graph->tasks, (struct async_task){0});
    vector_push(&graph->requests, (struct served_request){0});
    for (size_t i = 0; i < profile->threads.count; i++)
        vector_push(&graph->threads, (struct thread_history){0});
    for (size_t i = 0; i < profile->processes.count; i++)
        vector_push(&graph->cycles, (struct watch_cycles){0});
}

void task_graph_free(struct task_graph *graph)
{
    vector_each (thread, &graph->threads) {
        vector_free(&thread->moments);
        vector_free(&thread->blocks);
    }
    vector_each (cycles, &graph->cycles)
        watch_cycles_free(cycles);
    vector_free(&graph->cycles);
    vector_free(&graph->threads);
    vector_free(&graph->tasks);
    vector_free(&graph->requests);
    vector_free(&graph->waits);
    word_map_free(&graph->endpoint_names);
    word_map_free(&graph->is_watched);
}

struct moment task_graph_moment(const struct task_graph *graph, uint32_t thread, uint64_t time)
{
    const struct thread_history *history = &graph->threads.items[thread];
    size_t count = vector_count_at_most(&history->moments, time);
    return count ? history->moments.items[count - 1] : (struct moment){0};
}

bool task_graph_rests(const struct task_graph *graph, uint32_t thread, uint64_t time)
{
    const struct watch_cycle *cycle = watch_cycle_at(task_graph_cycles(graph, thread), time);
    return cycle && time >= cycle->rest_start;
}

bool task_graph_lacks_request(const struct task_graph *graph, uint32_t task)
{
    for (unsigned depth = 0; task && depth < LONGEST_CHAIN; depth++) {
        const struct async_task *each = &graph->tasks.items[task];
        if (each->is_of_unseen_request)
            return true;
        task = each->awaiter ? each->awaiter : each->starter;
    }
    return false;
}
