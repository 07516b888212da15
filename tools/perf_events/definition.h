/* One event that the kernel can count, whichever list of names it was found in. */
#ifndef TOOLS_PERF_EVENTS_DEFINITION_H
#define TOOLS_PERF_EVENTS_DEFINITION_H

#include "tools/base/memory.h"

#include <linux/perf_event.h>

struct event {
    char *name; /* as the user wrote it; of one tracepoint, if that was a pattern */
    /* Only size, type, config*, exclude_user, exclude_kernel, exclude_hv and precise_ip are set. */
    struct perf_event_attr attributes;
    uint64_t default_period; /* events for each sample */
    const char *stand_in;    /* what is counted instead, if this CPU lacks what the name says */
    bool counts_nanoseconds;
    bool needs_hardware;
    bool has_chosen_levels; /* by :u or :k, which the caller must then not change */
};

/* Primes, so that a loop does not fall into step with the sampling. */
enum {
    PERIOD_OF_FREQUENT_EVENTS = 2000003,
    PERIOD_OF_UNKNOWN_EVENTS = 100003,
    PERIOD_OF_MISSES = 10007,
};

static inline struct event hardware_event(uint32_t type, uint64_t config, uint64_t period)
{
    return (struct event){
        .attributes = {.size = sizeof(struct perf_event_attr), .type = type, .config = config},
        .default_period = period,
        .needs_hardware = true,
    };
}

/* `kind` is "portable", "software", "hardware" or "cache". The event has no name of its own. */
typedef void event_visitor(void *context, const char *kind, const char *name,
                           const char *description, const struct event *event);

#endif
