#include "tools/record/idle/sampler.h"

#include "tools/base/roots.h"

#include <poll.h>

struct idle_sampler {
    struct sampler base;
    struct target target;
    struct pid_list further;
};

static void describe(struct sampler *sampler, struct perf_writer *writer, char *const command[])
{
    const struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = SAMPLE_COMMON_FIELDS,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    perf_writer_add_event(writer, &attributes, "dummy", &sampler->id, 1);
    perf_writer_begin(writer, command, sampler->error);
}

static bool wait_for_end(struct sampler *base, int descriptor, int milliseconds)
{
    const struct idle_sampler *sampler = (struct idle_sampler *)base;
    poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, milliseconds);
    struct roots roots = {0};
    const struct root *root;
    bool is_live = sampler->target.kind != TARGET_PROCESS ||
                   root_of_process(&roots, sampler->target.pid, &root);
    for (size_t i = 0; !is_live && i < sampler->further.count; i++)
        is_live = root_of_process(&roots, sampler->further.items[i], &root);
    roots_free(&roots);
    return is_live;
}

static void drain(struct sampler *sampler, uint64_t time, perf_record_handler *handler,
                  void *context)
{
    (void)sampler, (void)time, (void)handler, (void)context;
}

static void stop(struct sampler *sampler)
{
    (void)sampler;
}

static void close_sampler(struct sampler *sampler)
{
    free(sampler);
}

static struct sampler *open_sampler(const struct sampler_request *request)
{
    struct idle_sampler *sampler = allocate(1, sizeof *sampler);
    sampler->base = (struct sampler){.id = 1,
                                     .describe = describe,
                                     .wait = wait_for_end,
                                     .drain = drain,
                                     .stop = stop,
                                     .close = close_sampler};
    sampler->target = request->target;
    sampler->further = request->options->further_pids;
    return &sampler->base;
}

const struct sampler_kind idle_sampler_kind = {
    .name = "idle", .takes_no_samples = true, .open = open_sampler};
