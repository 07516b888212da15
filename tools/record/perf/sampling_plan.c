#include "tools/record/perf/sampling_plan.h"

#include "common/text.h"
#include "tools/arch/arch.h"
#include "tools/base/message.h"
#include "tools/perf_events/open.h"
#include "tools/perf_events/tracefs.h"
#include "tools/record/perf/cpus.h"
#include "tools/record/perf/ring.h"
#include "tools/record/sampler/sampler.h"

#include <errno.h>
#include <unistd.h>

#define SWITCH_TRACEPOINT "sched:sched_switch"

enum {
    LARGEST_USUAL_RING = 32 << 20,
    ALL_USUAL_RINGS = 128 << 20,
    RINGS_A_SECOND = 8, /* a ring holds this part of a second's samples */
    LARGEST_RING = 1 << 30,
};

static const char *const scheduler_tracepoints[] = {
    SWITCH_TRACEPOINT,          "sched:sched_waking",       "sched:sched_wakeup",
    "sched:sched_wakeup_new",   "sched:sched_migrate_task", "sched:sched_wake_idle_without_ipi",
    "sched:sched_move_numa",    "sched:sched_stick_numa",   "sched:sched_swap_numa",
    "sched:sched_pi_setprio",   "sched:sched_kthread_stop", "sched:sched_kthread_stop_ret",
    "sched:sched_process_fork", "sched:sched_process_exec", "sched:sched_process_exit",
    "sched:sched_process_free", "sched:sched_process_wait", "sched:sched_wait_task",
    "power:cpu_frequency",      "power:cpu_idle",
};

struct planner {
    struct sampling_plan *plan;
    struct target target;
    const struct sampling_options *options;
    struct text missing;
};

/* `rate` is a frequency or a period. */
struct pace {
    uint64_t rate;
    bool is_frequency;
};

static const struct pace every_event = {1, false};

static bool is_tracepoint(const struct event *event)
{
    return event->attributes.type == PERF_TYPE_TRACEPOINT;
}

static bool is_software(const struct event *event, uint64_t config)
{
    return event->attributes.type == PERF_TYPE_SOFTWARE && event->attributes.config == config;
}

static struct pace at_frequency(const struct sampling_options *options)
{
    unsigned frequency = options->frequency ? options->frequency : DEFAULT_FREQUENCY;
    long most = kernel_setting("/proc/sys/kernel/perf_event_max_sample_rate");
    if (most <= 0 || frequency <= most)
        return (struct pace){frequency, true};
    warn("sampling at %ld Hz, the most that kernel.perf_event_max_sample_rate allows", most);
    return (struct pace){(uint64_t)most, true};
}

static struct pace pace_of(const struct sampling_options *options, const struct event *event,
                           bool is_timer)
{
    bool has_factor = options->sample_factor > 0;
    if (!options->period && !has_factor && !is_tracepoint(event) &&
        (options->has_frequency || is_timer))
        return at_frequency(options);
    return (struct pace){
        event_period(event, options->period, has_factor ? options->sample_factor : 1), false};
}

static void set_common_attributes(const struct planner *planner, struct perf_event_attr *attributes)
{
    attributes->size = sizeof *attributes;
    attributes->sample_type = SAMPLE_COMMON_FIELDS;
    attributes->read_format = PERF_READ_LOST;
    attributes->enable_on_exec = planner->target.kind == TARGET_COMMAND;
    attributes->disabled = planner->target.kind != TARGET_PROCESS;
    attributes->inherit = 1;
    attributes->sample_id_all = attributes->use_clockid = attributes->watermark = 1;
    attributes->clockid = CLOCK_MONOTONIC;
}

static void set_call_graph(const struct planner *planner, struct perf_event_attr *attributes)
{
    enum call_graph call_graph = planner->options->call_graph;
    if (call_graph != CALL_GRAPH_NONE)
        attributes->sample_type |= PERF_SAMPLE_CALLCHAIN;
    if (call_graph == CALL_GRAPH_FRAME_POINTERS) {
        long most = kernel_setting("/proc/sys/kernel/perf_event_max_stack");
        attributes->sample_max_stack = (uint16_t)(most > 0 ? SMALLER(most, 1000) : 127);
        unsigned link_register = arch_of_host()->link_register;
        if (link_register != NO_REGISTER) { /* the chain passes over the caller of a leaf */
            attributes->sample_type |= PERF_SAMPLE_REGS_USER;
            attributes->sample_regs_user = UINT64_C(1) << link_register;
        }
    } else if (call_graph == CALL_GRAPH_FULL) {
        attributes->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attributes->sample_regs_user = arch_of_host()->sampled_registers;
        attributes->sample_stack_user = planner->plan->stack_size;
    }
}

static struct planned_event plan_sampled(const struct planner *planner, const struct event *event,
                                         struct pace pace)
{
    struct planned_event planned = {
        .event = *event,
        .needs_kernel = is_tracepoint(event) ||
                        is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
                        is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS),
    };
    struct perf_event_attr *attributes = &planned.event.attributes;
    set_common_attributes(planner, attributes);
    set_call_graph(planner, attributes);
    attributes->freq = pace.is_frequency;
    attributes->sample_period = pace.rate;
    attributes->exclude_idle = planner->target.kind == TARGET_MACHINE && event->counts_nanoseconds;
    if (is_tracepoint(event))
        attributes->sample_type |= PERF_SAMPLE_RAW;
    /* With this field, the kernel samples every software event, whatever the period. */
    if (!pace.is_frequency && pace.rate > 1)
        attributes->sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
    return planned;
}

static struct planned_event *find(const struct sampling_plan *plan, const char *name)
{
    vector_each (planned, &plan->events) {
        if (strcmp(planned->event.name, name) == 0)
            return planned;
    }
    return NULL;
}

static void add(struct sampling_plan *plan, struct planned_event planned)
{
    if (find(plan, planned.event.name))
        return;
    planned.event.name = copy_string(planned.event.name);
    vector_push(&plan->events, planned);
}

static void note_missing(struct planner *planner, const char *name)
{
    text_add(&planner->missing, planner->missing.length ? ", " : "");
    text_add(&planner->missing, name);
}

/* Some virtual machines have counters that can count but not interrupt. */
static bool is_available(const struct event *event)
{
    if (!event->needs_hardware)
        return is_tracepoint(event) || event_probe(event) == 0;
    struct perf_event_attr probe = event->attributes;
    probe.sample_period = event->default_period;
    probe.disabled = 1;
    int descriptor = event_open(&probe, 0, -1);
    if (descriptor < 0)
        return errno == EACCES && event_probe(event) == 0;
    close(descriptor);
    return true;
}

static bool add_known(struct planner *planner, const char *name, struct pace pace)
{
    struct event_list found = {0};
    bool is_known = events_try(&found, name) && is_available(found.all.items);
    if (is_known)
        add(planner->plan, plan_sampled(planner, found.all.items, pace));
    else
        note_missing(planner, name);
    events_free(&found);
    return is_known;
}

static bool add_scheduler_events(struct planner *planner, struct error *error)
{
    if (!tracefs_require(error))
        return false;
    struct pace timer = at_frequency(planner->options);
    if (!add_known(planner, "cycles", timer)) {
        text_add(&planner->missing, " (cpu-clock is sampled in its place)");
        add_known(planner, "cpu-clock", timer);
    }
    for (size_t i = 0; i < COUNT_OF(scheduler_tracepoints); i++)
        add_known(planner, scheduler_tracepoints[i], every_event);
    return true;
}

static bool add_chosen_events(struct planner *planner, const char *list, struct error *error)
{
    const struct sampling_options *options = planner->options;
    struct event_list chosen = {0};
    bool is_good = events_parse(&chosen, list, error) == EVENT_FOUND &&
                   (options->skips_missing || events_check(&chosen, error));
    for (size_t i = 0; is_good && i < chosen.all.count; i++) {
        const struct event *event = &chosen.all.items[i];
        struct pace pace = pace_of(options, event, event->counts_nanoseconds);
        if (options->skips_missing && !is_available(event))
            note_missing(planner, event->name);
        else
            add(planner->plan, plan_sampled(planner, event, pace));
    }
    events_free(&chosen);
    return is_good;
}

static bool add_switch_event_if_allowed(struct planner *planner, const char *name)
{
    struct event_list found = {0};
    int descriptor = -1;
    if (events_try(&found, name)) {
        struct planned_event planned = plan_sampled(planner, found.all.items, every_event);
        /* A thread that is preempted is not blocked. The machine's switches are all kept, since
         * other tools draw each CPU's time from them. */
        if (is_tracepoint(&planned.event) && planner->target.kind != TARGET_MACHINE)
            planned.filter = "prev_state & 255";
        struct perf_event_attr probe = planned.event.attributes;
        probe.disabled = 1;
        if ((descriptor = event_open(&probe, 0, -1)) >= 0) {
            close(descriptor);
            add(planner->plan, planned);
        }
    }
    events_free(&found);
    return descriptor >= 0;
}

static bool samples_every_switch(const struct sampling_plan *plan)
{
    vector_each (planned, &plan->events) {
        const struct event *event = &planned->event;
        if ((strcmp(event->name, SWITCH_TRACEPOINT) == 0 ||
             is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES)) &&
            !event->attributes.freq && event->attributes.sample_period == 1)
            return true;
    }
    return false;
}

/* An event that takes no samples, for the records that `attributes` asks for. */
static void add_silent(struct planner *planner, const char *name, enum ring_kind ring,
                       struct perf_event_attr attributes)
{
    set_common_attributes(planner, &attributes);
    attributes.type = PERF_TYPE_SOFTWARE;
    attributes.config = PERF_COUNT_SW_DUMMY;
    attributes.sample_period = 1;
    attributes.exclude_kernel = attributes.exclude_hv = 1;
    add(planner->plan,
        (struct planned_event){{.name = (char *)name, .attributes = attributes}, .ring = ring});
}

/* The software event needs less privilege than the tracepoint, and no tracefs. */
static void add_switches(struct planner *planner)
{
    struct sampling_plan *plan = planner->plan;
    if (!samples_every_switch(plan) &&
        (find(plan, SWITCH_TRACEPOINT) || !add_switch_event_if_allowed(planner, SWITCH_TRACEPOINT)))
        add_switch_event_if_allowed(planner, "context-switches");
    plan->has_switch_stacks = samples_every_switch(plan);
    plan->has_switch_records = true;
    add_silent(planner, "context-switch records", RING_SWITCHES,
               (struct perf_event_attr){.context_switch = 1});
}

static size_t wanted_ring_size(const struct planner *planner, size_t cpus)
{
    if (planner->options->buffer_megabytes > 0)
        return (size_t)(planner->options->buffer_megabytes * (1 << 20));
    if (planner->options->sched)
        return arch_of_host()->scheduler_ring_size;
    size_t wanted = 0;
    vector_each (planned, &planner->plan->events) {
        const struct perf_event_attr *attributes = &planned->event.attributes;
        if (planned->ring == RING_SAMPLES)
            wanted += attributes->freq ? (size_t)(attributes->sample_stack_user + 512) *
                                             attributes->sample_freq / RINGS_A_SECOND
                                       : LARGEST_USUAL_RING;
    }
    /* At a low rate that is a sample or two, and mappings come no slower for it. */
    size_t least = LARGER(SMALLER((size_t)4 << 20, ((size_t)32 << 20) / cpus), (size_t)1 << 20);
    wanted = LARGER(wanted * 3 / 2, planner->target.kind == TARGET_MACHINE ? least : 0);
    return SMALLER(wanted, SMALLER(LARGEST_USUAL_RING, ALL_USUAL_RINGS / cpus));
}

static void choose_ring_size(const struct planner *planner)
{
    struct sampling_plan *plan = planner->plan;
    struct cpus online = cpus_online();
    struct cpus usable = cpus_of_target(planner->target, &online);
    size_t cpus = cpus_count(&usable);
    size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t wanted = wanted_ring_size(planner, cpus);
    plan->ring_size = LARGEST_RING;
    while (plan->ring_size > SMALLEST_RING && plan->ring_size > SMALLER(wanted, memory / 2 / cpus))
        plan->ring_size /= 2;
    plan->has_chosen_ring_size = planner->options->buffer_megabytes > 0 || planner->options->sched;
    if (planner->options->buffer_megabytes > 0 && plan->ring_size != wanted)
        warn("using buffers of %g MB a CPU: their size is a power of two, and together they take "
             "at most half of the memory",
             (double)plan->ring_size / (1 << 20));
}

bool sampling_plan_make(struct sampling_plan *plan, struct target target,
                        const struct sampling_options *options, struct error *error)
{
    char buffer[1024];
    struct planner planner = {plan, target, options, text_over(buffer, sizeof buffer)};
    *plan = (struct sampling_plan){
        .stack_size = options->stack_size ? options->stack_size
                      : options->sched    ? SCHEDULER_STACK_COPY
                                          : LARGEST_STACK_COPY,
        .has_switch_stacks = options->sched,
        .further_pids = options->further_pids,
    };
    if (options->sched && !add_scheduler_events(&planner, error))
        return false;
    if (options->events && !add_chosen_events(&planner, options->events, error))
        return false;
    if (!options->events && !options->sched) {
        /* It is not probed, so that a refusal is explained as one of perf_event as a whole. */
        struct event_list timer = {0};
        events_try(&timer, "cpu-clock");
        add(plan, plan_sampled(&planner, timer.all.items, pace_of(options, timer.all.items, true)));
        events_free(&timer);
        plan->has_default_clock = true;
    }
    if (!plan->events.count)
        return error_set(
            error, "this machine has none of the events (%s); 'jitagent list' shows what it has",
            planner.missing.data);
    if (planner.missing.length)
        warn("leaving out what this machine lacks: %s", planner.missing.data);
    if (options->off_cpu && !options->sched)
        add_switches(&planner);
    add_silent(&planner, "mapping records", RING_MAPPINGS,
               (struct perf_event_attr){
                   .mmap = 1, .mmap2 = 1, .build_id = 1, .comm = 1, .comm_exec = 1, .task = 1});
    for (size_t i = 0; target.kind == TARGET_MACHINE && i < plan->events.count; i++)
        plan_for_each_cpu(&plan->events.items[i]);
    choose_ring_size(&planner);
    return true;
}

void sampling_plan_free(struct sampling_plan *plan)
{
    vector_each (planned, &plan->events)
        free(planned->event.name);
    vector_free(&plan->events);
}
