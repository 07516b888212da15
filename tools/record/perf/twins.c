#include "tools/record/perf/twins.h"

#include "common/basics.h"

enum {
    FINE_COPIES_IN_A_RING = 64,
    SHORTEST_FINE_COPY = 8 << 10,
    SHORTEST_FIRST_PERIOD = 50000, /* nanoseconds; it repeats while the thread is in the kernel */
};

static uint64_t first_period(uint64_t period, uint64_t number)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    return LARGER((number * golden_ratio >> 32) * period >> 32, SHORTEST_FIRST_PERIOD);
}

struct perf_event_attr twin_attributes(struct perf_event_attr clock, enum twin twin,
                                       size_t ring_size, uint64_t number)
{
    if (twin == TWIN_NONE)
        return clock;
    uint64_t period = NANOSECONDS_PER_SECOND / clock.sample_freq;
    size_t copy = twin == TWIN_LEAN ? LEAN_STACK_COPY
                  : twin == TWIN_FINE
                      ? LARGER(ring_size / FINE_COPIES_IN_A_RING, SHORTEST_FINE_COPY)
                      : clock.sample_stack_user;
    clock.sample_stack_user = (uint32_t)SMALLER(clock.sample_stack_user, copy);
    clock.freq = clock.enable_on_exec = 0;
    clock.disabled = 1;
    clock.inherit = twin != TWIN_FIRST;
    clock.sample_period = twin == TWIN_FIRST ? first_period(period, number)
                                             : (uint64_t)((double)period * twin_weight(twin));
    return clock;
}

double twin_weight(enum twin twin)
{
    return twin == TWIN_FINE ? 1.0 / FINENESS : 1;
}
