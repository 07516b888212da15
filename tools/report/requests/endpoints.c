#include "tools/report/requests/endpoints.h"

#include "tools/formats/labels.h"
#include "tools/formats/requests.h"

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
static uint64_t percentile(const struct named_request *sorted, size_t count, double rank)
{
    size_t i = 0;
    for (double below = 0; i + 1 < count; i++) {
        below += request_weight(sorted[i].request);
        if (below >= rank)
            break;
    }
    return sorted[i].request->duration;
}

static uint64_t whole_number(double value)
{
    return (uint64_t)SMALLER(value + 0.5, 0x1p63);
}

static struct endpoint_row sum_up(const struct named_request *sorted, size_t seen)
{
    double count = 0;
    double errors = 0;
    double total = 0;
    double parts[PART_COUNT] = {0};
    for (size_t i = 0; i < seen; i++) {
        const struct profile_request *request = sorted[i].request;
        double weight = request_weight(request);
        count += weight;
        errors += request->has_failed ? weight : 0;
        total += weight * (double)request->duration;
        for (size_t part = 0; part < PART_COUNT; part++)
            parts[part] += weight * (double)request->parts[part];
    }
    struct endpoint_row row = {
        .endpoint = sorted->endpoint,
        .count = whole_number(count),
        .errors = whole_number(errors),
        .p50 = percentile(sorted, seen, count / 2),
        .p99 = percentile(sorted, seen, count * 99 / 100),
        .mean = whole_number(total / count),
        .total = whole_number(total),
        .seen = seen,
    };
    for (size_t part = 0; part < PART_COUNT; part++)
        row.parts[part] = whole_number(parts[part] / count);
    return row;
}

uint64_t count_requests(const struct profile *profile)
{
    double count = 0;
    vector_each (request, &profile->requests)
        count += request_weight(request);
    return whole_number(count);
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
