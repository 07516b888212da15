/* Facts about requests and tasks, each as a thread, a type, a size and data; and a route. */
#include "tests/fuzz/fuzz.h"

#include "common/dotnet/route_template.h"
#include "tools/merge/requests/await_samples.h"
#include "tools/merge/requests/fact_replay.h"
#include "tools/merge/requests/request_times.h"
#include "tools/merge/requests/request_weights.h"

enum {
    THREADS = 3
};

static void fuzz_route(struct cursor input)
{
    char buffer[64];
    struct text route = text_over(buffer, sizeof buffer);
    const char *path = cursor_string(&input);
    const char *values = cursor_string(&input);
    route_template_add(&route, path, values, cursor_u8(&input) % 2);
}

static void fuzz(struct cursor input)
{
    struct profile profile;
    struct process_facts facts = {0};
    struct task_graph graph;
    struct logical_stacks stacks;
    fuzz_route(input);
    profile_init(&profile);
    profile.summary.end_time = 1000000;
    for (uint32_t tid = 1; tid <= THREADS; tid++)
        vector_push(&profile.threads, (struct profile_thread){.tid = tid});
    for (uint64_t time = 1; cursor_left(&input); time += 10000) {
        uint32_t thread = 1 + cursor_u8(&input) % THREADS;
        unsigned type = cursor_u8(&input) % (FACT_LAST + 1);
        uint8_t size = cursor_u8(&input);
        const uint8_t *data = cursor_take(&input, size);
        if (!data)
            break;
        facts_add(&facts, time, thread, type, cursor_over(data, size));
    }
    task_graph_init(&graph, &profile);
    facts_replay(&facts, &graph);
    logical_stacks_init(&stacks, &graph);
    request_weights_set(&graph);
    request_times_split(&graph);
    await_samples_add(&graph, &stacks);
    logical_stacks_free(&stacks);
    task_graph_free(&graph);
    profile_free(&profile);
}
