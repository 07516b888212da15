/* The events that have one name on every machine: the kernel's software, hardware and cache
 * events, spelt as perf spells them, and our portable names. */
#ifndef TOOLS_PERF_EVENTS_GENERIC_H
#define TOOLS_PERF_EVENTS_GENERIC_H

#include "tools/base/spelling.h"
#include "tools/perf_events/event.h"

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

void generic_events_each(event_visitor *visit, void *context);
bool generic_event_find(const char *name, struct event *event);

/* Offers each name to the `struct suggestions` that is its context. */
event_visitor suggest_event;

#endif
