/* A service with known traffic, of which only bursts are seen. */
#include "tests/unit/unit.h"

#include "common/basics.h"
#include "tools/merge/requests/fact_replay.h"
#include "tools/merge/requests/request_weights.h"

#define MILLISECONDS(count) ((count)*NANOSECONDS_PER_MILLISECOND)

enum {
    CYCLES = 64,
    REST = 500,
    PACER = 1, /* its thread; each request has one of its own */
};

/* Every other one of an endpoint takes the longer time. */
static const struct traffic {
    unsigned every, every_in_rest, lengths[2];
} endpoints[] = {
    {4, 2, {1, 1}},       /* slowed by the bursts */
    {10, 10, {5, 150}},   /* longer than most bursts */
    {50, 50, {900, 900}}, /* and than all */
};

struct service {
    struct profile profile;
    struct process_facts facts;
    uint64_t now;
    double counts[COUNT_OF(endpoints)];
};

static void add(struct service *service, uint64_t time, uint32_t thread, enum request_fact type,
                const void *data, size_t size)
{
    facts_add(&service->facts, MILLISECONDS(time), thread, type, cursor_over(data, size));
}

static void serve(struct service *service, uint8_t endpoint, uint64_t start, uint64_t pause)
{
    uint32_t thread = (uint32_t)service->profile.threads.count;
    vector_push(&service->profile.threads, (struct profile_thread){.tid = thread});
    uint64_t end = start + endpoints[endpoint].lengths[random_below(2)];
    add(service, start, thread, FACT_REQUEST_BEGINS, (uint8_t[]){0, 0, endpoint, 0}, 4);
    add(service, start, thread, FACT_REQUEST_MATCHED, (uint64_t[]){endpoint + 1U, 0}, 9);
    if (end <= pause)
        add(service, end, thread, FACT_REQUEST_ENDS, (uint32_t[]){200, 0}, 8);
    service->counts[endpoint]++;
}

static void run_cycle(struct service *service, uint64_t burst)
{
    struct {
        uint64_t nanoseconds;
        struct unwatched_requests classes[COUNT_OF(endpoints)];
    } rest = {.nanoseconds = MILLISECONDS(REST)};
    uint64_t pause = service->now + burst;
    add(service, service->now, PACER, FACT_WATCH_BEGINS, "", 0);
    for (size_t i = 0; i < COUNT_OF(endpoints); i++) {
        uint64_t start = service->now + random_below(endpoints[i].every);
        for (; start < pause; start += endpoints[i].every)
            serve(service, (uint8_t)i, start, pause);
        rest.classes[i] = (struct unwatched_requests){i, REST / endpoints[i].every_in_rest};
        service->counts[i] += rest.classes[i].count;
    }
    add(service, pause, PACER, FACT_WATCH_PAUSES, (uint64_t[]){MILLISECONDS(burst)}, 8);
    service->now = pause + REST;
    add(service, service->now, PACER, FACT_WATCH_RESTS, &rest, sizeof rest);
}

static bool is_near(double value, double expected, double share)
{
    return value >= expected * (1 - share) && value <= expected * (1 + share);
}

TEST(requests_of_bursts_stand_for_all_whatever_their_length)
{
    struct service service = {.now = 1};
    profile_init(&service.profile);
    vector_push(&service.profile.threads, (struct profile_thread){.tid = PACER});
    for (unsigned i = 1; i <= CYCLES; i++)
        run_cycle(&service, UINT64_C(50) << __builtin_ctz(i | 16));
    service.profile.summary.end_time = MILLISECONDS(service.now);
    struct task_graph graph;
    task_graph_init(&graph, &service.profile);
    facts_replay(&service.facts, &graph);
    request_weights_set(&graph);

    double counted[COUNT_OF(endpoints) + 1] = {0};
    double long_ones = 0;
    double missed = 0;
    vector_each (request, &graph.requests) {
        counted[request->endpoint] += weight_of_request(request);
        long_ones += request->row.duration == MILLISECONDS(150) ? request->weight : 0;
        missed += request->cut ? request->weight : 0;
    }
    CHECK(is_near(counted[1], service.counts[0], 0.001));
    CHECK(is_near(counted[2], service.counts[1], 0.001));
    CHECK(is_near(long_ones, service.counts[1] / 2, 0.1));
    CHECK(counted[3] == 0 && is_near(missed, service.counts[2], 0.001));
    task_graph_free(&graph);
    profile_free(&service.profile);
}
