#include "tools/perf_events/generic.h"

#include "tools/perf_events/cpu_events.h"

#include <stdio.h>
#include <strings.h>

enum {
    PERIOD_OF_CLOCKS = NANOSECONDS_PER_SECOND / 999,
    /* A program can fault a million times a second, and each sample copies its stack. */
    PERIOD_OF_FAULTS = 13,
};

static const struct plain_event {
    const char *name;
    const char *alias;
    uint32_t type;
    uint64_t config;
    uint64_t period;
    const char *description;
} plain_events[] = {
#define SOFTWARE(config) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config
#define HARDWARE(config) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
    {"cpu-clock", "", SOFTWARE(CPU_CLOCK), PERIOD_OF_CLOCKS, "nanoseconds by the CPU's timer"},
    {"task-clock", "", SOFTWARE(TASK_CLOCK), PERIOD_OF_CLOCKS, "nanoseconds that a task ran"},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS), PERIOD_OF_FAULTS, "all page faults"},
    {"minor-faults", "", SOFTWARE(PAGE_FAULTS_MIN), PERIOD_OF_FAULTS, "faults served from memory"},
    {"major-faults", "", SOFTWARE(PAGE_FAULTS_MAJ), 1, "faults that waited for storage"},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), 1, "times that a task left its CPU"},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), 1, "moves to another CPU"},
    {"alignment-faults", "", SOFTWARE(ALIGNMENT_FAULTS), 1, "unaligned accesses that trapped"},
    {"emulation-faults", "", SOFTWARE(EMULATION_FAULTS), 1, "instructions run by the kernel"},
    {"cgroup-switches", "", SOFTWARE(CGROUP_SWITCHES), 1, "switches to a task of another cgroup"},
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), PERIOD_OF_FREQUENT_EVENTS, "core clock cycles"},
    {"instructions", "", HARDWARE(INSTRUCTIONS), PERIOD_OF_FREQUENT_EVENTS, "retired instructions"},
    {"cache-references", "", HARDWARE(CACHE_REFERENCES), PERIOD_OF_UNKNOWN_EVENTS,
     "accesses, usually of the last cache level"},
    {"cache-misses", "", HARDWARE(CACHE_MISSES), PERIOD_OF_MISSES,
     "misses, usually of the last cache level"},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), PERIOD_OF_FREQUENT_EVENTS,
     "retired branches"},
    {"branch-misses", "", HARDWARE(BRANCH_MISSES), PERIOD_OF_MISSES, "mispredicted branches"},
    {"bus-cycles", "", HARDWARE(BUS_CYCLES), PERIOD_OF_UNKNOWN_EVENTS, "bus clock cycles"},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
     PERIOD_OF_FREQUENT_EVENTS, "cycles without an instruction to issue"},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
     PERIOD_OF_FREQUENT_EVENTS, "cycles in which none could retire"},
    {"ref-cycles", "", HARDWARE(REF_CPU_CYCLES), PERIOD_OF_FREQUENT_EVENTS,
     "cycles at the nominal frequency"},
};

/* In the order of the kernel's numbers. */
static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                     "iTLB",      "branch",    "node"};
static const char *const cache_outcomes[][2] = {
    {"loads", "load-misses"},
    {"stores", "store-misses"},
    {"prefetches", "prefetch-misses"},
};

static const struct portable_event {
    const char *name;
    const char *generic_name;
    const char *description;
} portable_events[] = {
    {"timer", "cpu-clock", "CPU time"},
    {"dtlb_miss", "dTLB-load-misses", "loads that missed the data TLB"},
    {"itlb_miss", "iTLB-load-misses", "fetches that missed the instruction TLB"},
    {"l1cache_miss", "L1-dcache-load-misses", "loads that missed the level 1 data cache"},
    {"l2cache_miss", NULL, "misses of the level 2 cache"},
};

/* The kernel has no generic event for level 2, only for the last level, which is mostly 3. */
static const char *const level_2_misses[] = {
    "L2_RQSTS:MISS", /* Intel */
    "L2_RQSTS:ALL_DEMAND_MISS",
    "MEM_LOAD_UOPS_RETIRED:L2_MISS",
    "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:LS_RD_BLK_C:IC_FILL_MISS", /* AMD */
    "L2_CACHE_MISS:DATA",
    "L2D_CACHE_REFILL", /* Arm */
};

static struct event event_of(const struct plain_event *plain)
{
    struct event event = hardware_event(plain->type, plain->config, plain->period);
    event.needs_hardware = plain->type == PERF_TYPE_HARDWARE;
    event.counts_nanoseconds = plain->period == PERIOD_OF_CLOCKS;
    return event;
}

static void each_cache_event(event_visitor *visit, void *context)
{
    for (uint64_t cache = 0; cache < COUNT_OF(caches); cache++) {
        for (uint64_t operation = 0; operation < COUNT_OF(cache_outcomes); operation++) {
            for (uint64_t misses = 0; misses < 2; misses++) {
                char name[64];
                snprintf(name, sizeof name, "%s-%s", caches[cache],
                         cache_outcomes[operation][misses]);
                bool is_common = !misses || cache <= PERF_COUNT_HW_CACHE_L1I;
                struct event event =
                    hardware_event(PERF_TYPE_HW_CACHE, cache | operation << 8 | misses << 16,
                                   is_common ? PERIOD_OF_UNKNOWN_EVENTS : PERIOD_OF_MISSES);
                visit(context, "cache", name, "", &event);
            }
        }
    }
}

/* Returns the name of the event that stands for it on this machine. */
static const char *resolve(const struct portable_event *portable, struct event *event)
{
    for (size_t i = 0; !portable->generic_name && i < COUNT_OF(level_2_misses); i++) {
        if (cpu_event_find(level_2_misses[i], event, NULL)) {
            event->default_period = PERIOD_OF_MISSES;
            return level_2_misses[i];
        }
    }
    const char *name = portable->generic_name ? portable->generic_name : "LLC-load-misses";
    generic_event_find(name, event);
    event->stand_in = portable->generic_name ? NULL : name;
    return name;
}

void generic_events_each(event_visitor *visit, void *context)
{
    for (size_t i = 0; i < COUNT_OF(portable_events); i++) {
        struct event event;
        const char *name = resolve(&portable_events[i], &event);
        char *description = format_string("%s (%s)", portable_events[i].description, name);
        visit(context, "portable", portable_events[i].name, description, &event);
        free(description);
    }
    for (size_t i = 0; i < COUNT_OF(plain_events); i++) {
        struct event event = event_of(&plain_events[i]);
        visit(context, event.needs_hardware ? "hardware" : "software", plain_events[i].name,
              plain_events[i].description, &event);
    }
    each_cache_event(visit, context);
}

struct search {
    const char *name;
    struct event *event;
    bool is_found;
};

static void compare_name(void *context, const char *kind, const char *name, const char *description,
                         const struct event *event)
{
    (void)kind, (void)description;
    struct search *search = context;
    if (strcasecmp(name, search->name) == 0) {
        *search->event = *event;
        search->is_found = true;
    }
}

bool generic_event_find(const char *name, struct event *event)
{
    for (size_t i = 0; i < COUNT_OF(portable_events); i++) {
        if (strcasecmp(name, portable_events[i].name) == 0)
            return resolve(&portable_events[i], event);
    }
    for (size_t i = 0; *name && i < COUNT_OF(plain_events); i++) {
        const struct plain_event *plain = &plain_events[i];
        if (strcasecmp(name, plain->name) == 0 || strcasecmp(name, plain->alias) == 0) {
            *event = event_of(plain);
            return true;
        }
    }
    struct search search = {name, event, false};
    each_cache_event(compare_name, &search);
    return search.is_found;
}

void suggest_event(void *near, const char *kind, const char *name, const char *description,
                   const struct event *event)
{
    (void)kind, (void)description, (void)event;
    suggestions_offer(near, name, name);
}
