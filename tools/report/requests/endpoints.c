#include "tools/report/requests/endpoints.h"

#include "tools/formats/labels.h"

const char *const request_part_names[PART_COUNT] = {
    [PART_CPU] = "cpu",         [PART_AWAITING] = "await", [PART_POOL] = "pool",
    [PART_BLOCKED] = "blocked", [PART_LOCKS] = "locks",    [PART_GC] = "gc",
};

const char *const request_part_headings[PART_COUNT] = {
    [PART_CPU] = "CPU",         [PART_AWAITING] = "Await", [PART_POOL] = "Pool",
    [PART_BLOCKED] = "Blocked", [PART_LOCKS] = "Locks",    [PART_GC] = "GC",
};

struct named_request {
    const char *endpoint;
    const struct profile_request *request;
};

static int compare_named(const void *left, const void *right)
{
    const struct named_request *a = left;
    const struct named_request *b = right;
    int order = a->endpoint == b->endpoint ? 0 : strcmp(a->endpoint, b->endpoint);
    return order ? order : COMPARE(a->request->duration, b->request->duration);
}

static int compare_rows(const void *left, const void *right)
{
    const struct endpoint_row *a = left;
    const struct endpoint_row *b = right;
    return a->total != b->total ? COMPARE(b->total, a->total) : strcmp(a->endpoint, b->endpoint);
}

/* By nearest rank, so it is the time of a real request. */
static uint64_t percentile(const struct named_request *sorted, size_t count, size_t percent)
{
    return sorted[(count * percent + 99) / 100 - 1].request->duration;
}

static struct endpoint_row sum_up(const struct named_request *sorted, size_t count)
{
    struct endpoint_row row = {sorted->endpoint, count, .p50 = percentile(sorted, count, 50),
                               .p99 = percentile(sorted, count, 99)};
    for (size_t i = 0; i < count; i++) {
        row.errors += sorted[i].request->has_failed != 0;
        row.total += sorted[i].request->duration;
        for (size_t part = 0; part < PART_COUNT; part++)
            row.parts[part] += sorted[i].request->parts[part];
    }
    row.mean = row.total / count;
    for (size_t part = 0; part < PART_COUNT; part++)
        row.parts[part] /= count;
    return row;
}

void endpoint_rows(const struct profile *profile, struct endpoint_rows *rows)
{
    VECTOR(struct named_request) all = {0};
    vector_each (request, &profile->requests)
        vector_push(&all,
                    (struct named_request){
                        labels_shown_value(profile, request->labels, LABEL_ENDPOINT), request});
    vector_sort(&all, compare_named);
    *rows = (struct endpoint_rows){0};
    for (size_t first = 0, end = 1; first < all.count; end++) {
        if (end < all.count && strcmp(all.items[end].endpoint, all.items[first].endpoint) == 0)
            continue;
        vector_push(&rows->list, sum_up(&all.items[first], end - first));
        first = end;
    }
    vector_sort(&rows->list, compare_rows);
    vector_free(&all);
}

static int compare_slowest(const void *left, const void *right)
{
    const struct profile_request *a = *(const struct profile_request *const *)left;
    const struct profile_request *b = *(const struct profile_request *const *)right;
    return a->duration != b->duration ? COMPARE(b->duration, a->duration) : COMPARE(a, b);
}

void slowest_requests(const struct profile *profile, size_t count, struct request_list *slowest)
{
    *slowest = (struct request_list){0};
    vector_each (request, &profile->requests)
        vector_push(&slowest->list, request);
    vector_sort(&slowest->list, compare_slowest);
    slowest->list.count = SMALLER(slowest->list.count, count);
}

uint64_t time_in_no_part(uint64_t whole, const uint64_t parts[PART_COUNT])
{
    for (size_t part = 0; part < PART_COUNT; part++)
        whole -= SMALLER(whole, parts[part]);
    return whole;
}
