#include "tools/merge/requests/watch_cycles.h"

#include "common/request_facts.h"

/* Classes beside those of requests. */
enum {
    ALL_REQUESTS = UINT16_MAX + 1,
    ALL_TIME,
};

void watch_cycles_free(struct watch_cycles *cycles)
{
    vector_free(&cycles->list);
    vector_free(&cycles->shares);
    word_map_free(&cycles->share_numbers);
}

static struct watch_cycle *last_of(const struct watch_cycles *cycles)
{
    return cycles->list.count ? &cycles->list.items[cycles->list.count - 1] : NULL;
}

bool watch_cycles_are_resting(const struct watch_cycles *cycles)
{
    const struct watch_cycle *last = last_of(cycles);
    return last && last->rest_end == UINT64_MAX;
}

void watch_cycles_resume(struct watch_cycles *cycles, uint64_t time)
{
    struct watch_cycle *last = last_of(cycles);
    if (last && last->rest_end == UINT64_MAX)
        last->rest_end = LARGER(time, last->rest_start);
}

void watch_cycles_pause(struct watch_cycles *cycles, uint64_t time, uint64_t burst_length)
{
    watch_cycles_resume(cycles, time); /* if the fact of that was lost */
    uint64_t earliest = cycles->list.count ? last_of(cycles)->rest_end : 0;
    uint64_t start = LARGER(time - SMALLER(time, burst_length), earliest);
    vector_push(&cycles->list, (struct watch_cycle){start, LARGER(time, start), UINT64_MAX});
}

static double time_within(const struct profile_summary *summary, uint64_t start, uint64_t end)
{
    start = LARGER(start, summary->start_time);
    end = SMALLER(end, summary->end_time);
    return start < end ? (double)(end - start) : 0;
}

double watch_cycles_rested(const struct watch_cycles *cycles, const struct profile_summary *summary)
{
    double rested = 0;
    vector_each (cycle, &cycles->list)
        rested += time_within(summary, cycle->rest_start, cycle->rest_end);
    return rested / LARGER(time_within(summary, 0, UINT64_MAX), 1);
}

const struct watch_cycle *watch_cycle_at(const struct watch_cycles *cycles, uint64_t time)
{
    size_t count = vector_count_at_most(&cycles->list, time);
    const struct watch_cycle *cycle = count ? &cycles->list.items[count - 1] : NULL;
    return cycle && time < cycle->rest_end ? cycle : NULL;
}

static uint64_t key_of(uint32_t share_class, size_t cycle_number)
{
    return (uint64_t)share_class << 32 | cycle_number;
}

static size_t number_at(const struct watch_cycles *cycles, uint64_t time)
{
    const struct watch_cycle *cycle = watch_cycle_at(cycles, time);
    return cycle ? (size_t)(cycle - cycles->list.items) + 1 : 0;
}

static void add_to_share(struct watch_cycles *cycles, uint64_t key, double seen, double unseen)
{
    size_t number = word_map_get(&cycles->share_numbers, key);
    if (!number || !cycles->shares.items) {
        vector_push(&cycles->shares, (struct watched_share){.key = key});
        number = cycles->shares.count;
        word_map_put(&cycles->share_numbers, key, number);
    }
    cycles->shares.items[number - 1].seen += seen;
    cycles->shares.items[number - 1].unseen += unseen;
}

void watch_cycles_count_unseen(struct watch_cycles *cycles, const struct profile_summary *summary,
                               uint64_t time, struct cursor data)
{
    uint64_t length = cursor_u64(&data);
    uint64_t start = time - SMALLER(time, length);
    if (!watch_cycles_are_resting(cycles)) /* the log begins within a rest */
        watch_cycles_pause(cycles, start, 0);
    double part = time_within(summary, start, time) / (double)LARGER(time - start, 1);
    while (part > 0 && cursor_left(&data) >= sizeof(struct unwatched_requests)) {
        struct unwatched_requests some;
        cursor_copy(&data, &some, sizeof some);
        add_to_share(cycles, key_of((uint16_t)some.request_class, cycles->list.count), 0,
                     part * some.count);
        add_to_share(cycles, key_of(ALL_REQUESTS, cycles->list.count), 0, part * some.count);
    }
}

void watch_cycles_count_seen(struct watch_cycles *cycles, uint64_t time, uint16_t request_class)
{
    size_t number = number_at(cycles, time);
    add_to_share(cycles, key_of(request_class, number), 1, 0);
    if (number)
        add_to_share(cycles, key_of(ALL_REQUESTS, number), 1, 0);
}

/* Within one class. Returns what nothing stands for. */
static double pass_on_unseen(struct watched_share *shares, size_t count)
{
    bool starts_outside = (uint32_t)shares->key == 0;
    struct watched_share *carrier = NULL;
    double waiting = 0;
    for (struct watched_share *share = shares + starts_outside; share < shares + count; share++) {
        waiting += share->unseen;
        share->unseen = 0;
        carrier = share->seen > 0 ? share : carrier;
        if (carrier) {
            carrier->unseen += waiting;
            waiting = 0;
        }
    }
    if (starts_outside)
        shares->unseen = waiting;
    return starts_outside ? 0 : waiting;
}

double watch_cycles_finish(struct watch_cycles *cycles, const struct profile_summary *summary)
{
    vector_each (cycle, &cycles->list)
        add_to_share(cycles, key_of(ALL_TIME, (size_t)(cycle - cycles->list.items) + 1),
                     time_within(summary, cycle->burst_start, cycle->rest_start),
                     time_within(summary, cycle->rest_start, cycle->rest_end));
    vector_sort(&cycles->shares, compare_first_word);
    double unweighed = 0;
    for (size_t first = 0, end = 1; first < cycles->shares.count; end++) {
        uint64_t share_class = cycles->shares.items[first].key >> 32;
        if (end < cycles->shares.count && cycles->shares.items[end].key >> 32 == share_class)
            continue;
        double left = pass_on_unseen(&cycles->shares.items[first], end - first);
        unweighed += share_class < ALL_REQUESTS ? left : 0;
        first = end;
    }
    return unweighed;
}

static struct watched_share share_at(const struct watch_cycles *cycles, uint64_t time,
                                     uint32_t share_class)
{
    uint64_t key = key_of(share_class, number_at(cycles, time));
    size_t count = vector_count_at_most(&cycles->shares, key);
    return count && cycles->shares.items[count - 1].key == key ? cycles->shares.items[count - 1]
                                                               : (struct watched_share){0};
}

static double weight_of(struct watched_share share)
{
    return share.seen > 0 ? 1 + share.unseen / share.seen : 1;
}

double watch_cycles_weigh_request(const struct watch_cycles *cycles, uint64_t time,
                                  uint16_t request_class)
{
    return weight_of(share_at(cycles, time, request_class));
}

/* A saturated server does less while it is watched, so the count of requests is the better measure
 * for all its work, unless they are few. */
double watch_cycles_weigh_other(const struct watch_cycles *cycles, uint64_t time)
{
    const double many = 100;
    struct watched_share requests = share_at(cycles, time, ALL_REQUESTS);
    return weight_of(requests.seen >= many ? requests : share_at(cycles, time, ALL_TIME));
}

bool watch_cycles_saw_requests(const struct watch_cycles *cycles, uint64_t time)
{
    return share_at(cycles, time, ALL_REQUESTS).seen > 0;
}
