#include "agent/log/flood.h"

#include "common/basics.h"

#include <stdatomic.h>
#include <stdbool.h>

/* An allowance is a burst of events at once, which is earned back at a steady rate. */
enum {
    GROUP_BURST = 20000,
    GROUP_PER_SECOND = 2000,
    KIND_BURST = 200,
    KIND_PER_SECOND = 20,
    EVENTS_PER_DOUBLING = 2000, /* of a run's length, beyond the group's burst */
    RUN_BITS = 20,
    MOST_PROBES = 8,
};

#define GROUP_PRICE (NANOSECONDS_PER_SECOND / GROUP_PER_SECOND)
#define KIND_PRICE (NANOSECONDS_PER_SECOND / KIND_PER_SECOND)

union run {
    struct {
        uint64_t length : RUN_BITS;
        uint64_t left : RUN_BITS;
        uint64_t chosen : RUN_BITS; /* how many are left after it */
    };
    uint64_t word;
};

static uint64_t scramble(uint64_t word)
{
    for (int round = 0; round < 3; round++)
        word = (word ^ word >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return word >> 32;
}

static struct flood_kind *find_kind(struct flood *flood, uint64_t kind)
{
    uint64_t key = kind + 1;
    uint64_t home = scramble(key);
    for (uint64_t probe = 0; probe < MOST_PROBES; probe++) {
        struct flood_kind *slot = &flood->kinds[(home + probe) % COUNT_OF(flood->kinds)];
        uint64_t owner = slot->key;
        if (owner == key ||
            (!owner && (atomic_compare_exchange_strong(&slot->key, &owner, key) || owner == key)))
            return slot;
    }
    return &flood->kinds[home % COUNT_OF(flood->kinds)];
}

/* False, and nothing is paid, if it is in debt up to `limit` already. */
static bool pay(_Atomic uint64_t *paid_until, uint64_t now, uint64_t price, uint64_t limit)
{
    for (uint64_t until = *paid_until; until < limit;) {
        if (atomic_compare_exchange_weak(paid_until, &until, LARGER(until, now) + price))
            return true;
    }
    return false;
}

/* A run keeps the length that it began with: one that depended on its choice would be biased. */
static uint32_t take_from_run(struct flood_kind *kind, uint32_t next_length, uint64_t now)
{
    union run run;
    uint64_t before = kind->run;
    do {
        run.word = before;
        if (!run.left) {
            run.length = run.left = next_length;
            run.chosen = scramble(now ^ before << 4) % next_length;
        }
        run.left--;
    } while (!atomic_compare_exchange_weak(&kind->run, &before, run.word));
    return run.left == run.chosen ? run.length : 0;
}

uint32_t flood_weigh(struct flood *flood, uint64_t kind, uint64_t now)
{
    uint64_t limit = now + GROUP_BURST * GROUP_PRICE;
    if (pay(&flood->paid_until, now, GROUP_PRICE, limit))
        return 1;
    struct flood_kind *own = find_kind(flood, kind);
    if (pay(&own->paid_until, now, KIND_PRICE, now + KIND_BURST * KIND_PRICE))
        return 1;
    uint64_t debt = LARGER(flood->paid_until, limit) - limit;
    uint64_t doublings = SMALLER(debt / (EVENTS_PER_DOUBLING * GROUP_PRICE), RUN_BITS - 1);
    uint32_t weight = take_from_run(own, UINT32_C(1) << doublings, now);
    if (weight)
        pay(&flood->paid_until, now, GROUP_PRICE, UINT64_MAX);
    return weight;
}
