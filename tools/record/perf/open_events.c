#include "tools/record/perf/open_events.h"

#include "tools/perf_events/open.h"
#include "tools/record/perf/cpus.h"
#include "tools/record/perf/refusal.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SIDE_RING_SHARE = 16,
    SWITCH_RING_SHARE = 4,
    SMALLEST_SIDE_RING = 64 << 10,
    LARGEST_SIDE_RING = 4 << 20,
    LARGEST_WATERMARK = 4 << 20,
};

enum outcome {
    OPENED,
    NO_EVENT,
    NO_RING,
};

static struct perf_event_attr attributes_to_open(const struct planned_event *planned)
{
    struct perf_event_attr attributes = planned->event.attributes;
    if (planned->cycle_speed <= 0)
        return attributes;
    /* With a frequency the kernel would vary the period, and take a tick for a thread's own. */
    uint64_t period = attributes.freq ? NANOSECONDS_PER_SECOND / attributes.sample_freq
                                      : attributes.sample_period;
    attributes.type = PERF_TYPE_HARDWARE;
    attributes.config = PERF_COUNT_HW_CPU_CYCLES;
    attributes.freq = 0;
    attributes.sample_period = (uint64_t)((double)period * planned->cycle_speed);
    attributes.read_format |= PERF_FORMAT_TOTAL_TIME_RUNNING;
    return attributes;
}

/* Gives up, one at a time, what the kernel is too old for or the user may not have. */
static int open_planned(struct planned_event *planned, pid_t pid, int cpu)
{
    struct perf_event_attr *attributes = &planned->event.attributes;
    bool may_leave_kernel = !planned->needs_kernel && !planned->event.has_chosen_levels;
    for (;;) {
        struct perf_event_attr opened = attributes_to_open(planned);
        int descriptor = event_open(&opened, pid, cpu);
        if (descriptor >= 0)
            return descriptor;
        if ((errno == EACCES || errno == EPERM) && may_leave_kernel && !attributes->exclude_kernel)
            attributes->exclude_kernel = attributes->exclude_hv = 1;
        else if (errno == EACCES && attributes->exclude_kernel &&
                 !attributes->exclude_callchain_kernel)
            attributes->exclude_callchain_kernel = 1;
        else if (errno == EINVAL && attributes->read_format)
            attributes->read_format = 0;
        else if (errno == EINVAL && attributes->build_id)
            attributes->build_id = 0;
        else
            return -1;
    }
}

static size_t size_of_ring(const struct sampling_plan *plan, enum ring_kind ring)
{
    size_t share =
        SMALLER(plan->ring_size / (ring == RING_SWITCHES ? SWITCH_RING_SHARE : SIDE_RING_SHARE),
                LARGEST_SIDE_RING);
    return ring == RING_SAMPLES ? plan->ring_size : LARGER(share, SMALLEST_SIDE_RING);
}

/* A CPU that comes late makes do with the locked memory that is left. */
static bool map_ring(struct open_events *events, int descriptor, size_t size)
{
    while (!rings_add(&events->rings, descriptor, size)) {
        size /= 2;
        if (!events->is_started || size < SMALLEST_RING)
            return false;
    }
    return true;
}

static enum outcome join_ring(struct open_events *events, struct event_ring *ring, size_t size)
{
    size_t index = events->all.count - 1;
    int descriptor = events->all.items[index].descriptor;
    if (ring->owner < 0) {
        if (!map_ring(events, descriptor, size))
            return NO_RING;
        *ring = (struct event_ring){descriptor, .polled = index, .last = index};
        return OPENED;
    }
    if (ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring->owner) != 0)
        return NO_EVENT;
    events->all.items[ring->last].next_in_ring = index;
    ring->last = index;
    return OPENED;
}

static bool is_in_use(const struct open_events *events, const struct open_event *event)
{
    return !event->is_retired && (event->planned != 0 || event->twin == events->twin);
}

/* Its records count as those of the plan's event with that index. */
static enum outcome add_event(struct open_events *events, struct planned_event *planned,
                              size_t index, enum twin twin, pid_t pid, struct cpu_rings *cpu)
{
    size_t ring_size = cpu->tid ? cpu->ring_size : size_of_ring(events->plan, planned->ring);
    planned->event.attributes.wakeup_watermark =
        (uint32_t)SMALLER(ring_size / 4, LARGEST_WATERMARK);
    if (events->is_started) {
        planned->event.attributes.disabled = 1;
        planned->event.attributes.enable_on_exec = 0;
    }
    events->refused = index;
    struct open_event added = {open_planned(planned, pid, cpu->cpu), .planned = index, .twin = twin,
                               .stack_room = planned->event.attributes.sample_stack_user,
                               .period = attributes_to_open(planned).sample_period};
    if (added.descriptor < 0)
        return NO_EVENT;
    if ((planned->program && ioctl(added.descriptor, PERF_EVENT_IOC_SET_BPF, *planned->program)) ||
        (planned->outputs &&
         bpf_map_update_elem(*planned->outputs, &cpu->cpu, &added.descriptor, BPF_ANY))) {
        close(added.descriptor);
        return NO_EVENT;
    }
    ioctl(added.descriptor, PERF_EVENT_IOC_ID, &added.id);
    if (planned->filter)
        ioctl(added.descriptor, PERF_EVENT_IOC_SET_FILTER, planned->filter);
    vector_push(&events->all, added);
    word_map_put(&events->index_of_id, added.id, events->all.count);
    enum outcome outcome = join_ring(events, &cpu->rings[cpu->tid ? 0 : planned->ring], ring_size);
    if (outcome == OPENED && twin == TWIN_FIRST)
        ioctl(added.descriptor, PERF_EVENT_IOC_REFRESH, 1);
    else if (outcome == OPENED && events->is_started && is_in_use(events, &added))
        ioctl(added.descriptor, PERF_EVENT_IOC_ENABLE, 0);
    return outcome;
}

static enum outcome add_with_copies(struct open_events *events, size_t index, pid_t pid,
                                    struct cpu_rings *cpu)
{
    struct planned_event *planned = &events->plan->events.items[index];
    enum outcome outcome = add_event(events, planned, index, TWIN_NONE, pid, cpu);
    size_t count = planned->short_copies ? planned->short_copies->all.count : 0;
    for (size_t i = 0; outcome == OPENED && i < count; i++) {
        struct planned_event copy = *planned;
        copy.program = NULL;
        copy.outputs = &planned->short_copies->all.items[i].outputs;
        copy.event.attributes.config = PERF_COUNT_SW_BPF_OUTPUT;
        copy.event.attributes.freq = 0;
        copy.event.attributes.sample_period = 1;
        copy.event.attributes.sample_stack_user = planned->short_copies->all.items[i].size;
        outcome = add_event(events, &copy, index, TWIN_NONE, pid, cpu);
    }
    for (enum twin kind = 0; outcome == OPENED && kind < TWIN_KINDS; kind++) {
        if (!planned->has_twin[kind])
            continue;
        struct planned_event twin = *planned;
        twin.event.attributes =
            twin_attributes(planned->event.attributes, kind, events->plan->ring_size,
                            (uint64_t)pid + (uint64_t)cpu->cpu * MOST_CPUS);
        outcome = add_event(events, &twin, index, kind, pid, cpu);
    }
    return outcome;
}

/* The events for a thread, or with -1 those for the CPU itself. */
static enum outcome add_set(struct open_events *events, pid_t pid, struct cpu_rings *cpu)
{
    enum outcome outcome = OPENED;
    for (size_t i = 0; outcome == OPENED && i < events->plan->events.count; i++) {
        if (events->plan->events.items[i].is_per_cpu == (pid == -1))
            outcome = add_with_copies(events, i, pid, cpu);
    }
    return outcome;
}

static struct cpu_rings *add_cpu(struct open_events *events, int number)
{
    struct cpu_rings cpu = {.cpu = number};
    for (size_t i = 0; i < RING_KINDS; i++)
        cpu.rings[i].owner = -1;
    vector_push(&events->cpus, cpu);
    return &events->cpus.items[events->cpus.count - 1];
}

bool open_events_add_thread_ring(struct open_events *events, pid_t tid, size_t ring_size)
{
    struct cpu_rings *place = add_cpu(events, -1);
    place->tid = tid;
    place->ring_size = ring_size;
    return add_set(events, tid, place) == OPENED;
}

static enum outcome open_on_cpus(struct open_events *events)
{
    struct cpus online = cpus_online();
    struct cpus usable = cpus_of_target(events->target, &online);
    for (int number = 0; number < MOST_CPUS; number++) {
        if (!cpus_have(&usable, number))
            continue;
        struct cpu_rings *cpu = add_cpu(events, number);
        enum outcome outcome = add_set(events, -1, cpu);
        if (outcome == OPENED && events->target.kind != TARGET_MACHINE)
            outcome = add_set(events, events->target.pid, cpu);
        cpu->was_offline = outcome == NO_EVENT && errno == ENODEV && events->refused == 0;
        if (outcome != OPENED && !cpu->was_offline)
            return outcome;
    }
    return events->all.count ? OPENED : NO_EVENT;
}

static bool add_thread(void *context, pid_t tid)
{
    struct open_events *events = context;
    vector_each (cpu, &events->cpus) {
        if (add_set(events, tid, cpu) != OPENED)
            return errno == ESRCH || /* it has ended */
                   error_set(
                       events->error,
                       "cannot sample thread %d: %s; each thread needs %zu descriptors for each "
                       "CPU, so check 'ulimit -Hn'",
                       tid, strerror(errno), plan_set_size(events->plan));
    }
    return true;
}

static bool add_further_processes(struct open_events *events)
{
    const struct pid_list *further = &events->plan->further_pids;
    for (size_t i = 0; i < further->count; i++) {
        pid_t pid = further->items[i];
        if (!add_thread(events, pid) ||
            !target_each_further_thread((struct target){TARGET_PROCESS, pid}, add_thread, events))
            return false;
    }
    return true;
}

bool open_events_open(struct open_events *events, struct sampling_plan *plan, struct target target,
                      struct error *error)
{
    const char *remedy = "raise 'ulimit -l' or kernel.perf_event_mlock_kb";
    allow_many_descriptors();
    /* An ordinary user's rings have to fit into the limit on locked memory. */
    for (size_t wanted = plan->ring_size;; plan->ring_size /= 2) {
        *events =
            (struct open_events){.plan = plan, .error = error, .target = target, .target_end = -1};
        if (plan->has_thread_rings)
            return true;
        enum outcome outcome = open_on_cpus(events);
        int cause = errno;
        if (outcome == OPENED && plan->has_chosen_ring_size && plan->ring_size < wanted)
            warn("using buffers of %g MB a CPU, since larger ones cannot be locked; %s",
                 (double)plan->ring_size / (1 << 20), remedy);
        if (outcome == OPENED)
            return target_each_further_thread(target, add_thread, events) &&
                   add_further_processes(events);
        if (outcome == NO_EVENT)
            return explain_refusal(&plan->events.items[events->refused], target, cause, error);
        if (plan->ring_size == SMALLEST_RING)
            return error_set(error, "cannot map the sample buffers: %s; %s", strerror(cause),
                             remedy);
        open_events_close(events);
    }
}

void open_events_close(struct open_events *events)
{
    rings_free(&events->rings);
    vector_each (event, &events->all)
        close(event->descriptor);
    if (events->plan && events->target_end >= 0)
        close(events->target_end);
    vector_free(&events->all);
    vector_free(&events->cpus);
    word_map_free(&events->index_of_id);
}

void open_events_enable_one(const struct open_events *events, size_t planned, bool is_enabled)
{
    unsigned long request = is_enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
    vector_each (event, &events->all) {
        if (event->planned == planned && is_in_use(events, event))
            ioctl(event->descriptor, request, 0);
    }
}

void open_events_enable(const struct open_events *events, bool is_enabled)
{
    for (size_t i = 0; i < events->plan->events.count; i++)
        open_events_enable_one(events, i, is_enabled);
}

/* Each step is taken twice, since a thread that is made meanwhile can inherit the old state. */
void open_events_choose_twin(struct open_events *events, enum twin twin, bool is_enabled)
{
    for (int i = 0; i < 2; i++)
        open_events_enable_one(events, 0, false);
    events->twin = twin;
    for (int i = 0; is_enabled && i < 2; i++)
        open_events_enable_one(events, 0, true);
}

void open_events_start(struct open_events *events)
{
    for (size_t i = 0; i < events->plan->events.count; i++) {
        if (events->plan->events.items[i].is_per_cpu || events->plan->has_thread_rings)
            open_events_enable_one(events, i, true);
    }
    if (events->target.kind == TARGET_PROCESS)
        events->target_end = (int)syscall(SYS_pidfd_open, events->target.pid, 0);
    events->is_started = true;
}

static bool add_thread_on_last_cpu(void *context, pid_t tid)
{
    struct open_events *events = context;
    return add_set(events, tid, &events->cpus.items[events->cpus.count - 1]) == OPENED ||
           errno == ESRCH;
}

static bool add_late_cpu(struct open_events *events, int number, struct pid_list processes)
{
    bool is_whole = add_set(events, -1, add_cpu(events, number)) == OPENED;
    for (size_t i = 0; is_whole && i < processes.count; i++) {
        struct target process = {TARGET_PROCESS, processes.items[i]};
        is_whole = add_thread_on_last_cpu(events, process.pid) &&
                   target_each_further_thread(process, add_thread_on_last_cpu, events);
    }
    return is_whole;
}

bool open_events_follow_cpus(struct open_events *events, struct pid_list processes,
                             const struct warnings *warnings)
{
    struct cpus online = cpus_online();
    struct cpus gained = cpus_of_target(events->target, &online);
    size_t count = events->all.count;
    bool is_whole = true;
    vector_each (cpu, &events->cpus) {
        /* The kernel ends a CPU's own events when it goes offline. Those of threads go on. */
        if (cpu->was_offline && cpus_have(&online, cpu->cpu))
            is_whole &= add_set(events, -1, cpu) == OPENED;
        cpu->was_offline = !cpus_have(&online, cpu->cpu);
        CPU_CLR_S((size_t)cpu->cpu, sizeof gained.bits, gained.bits);
    }
    for (int number = 0; number < MOST_CPUS; number++) {
        if (cpus_have(&gained, number))
            is_whole &= add_late_cpu(events, number, processes);
    }
    if (!is_whole)
        warn_to(warnings,
                "a CPU that was added is not sampled; check 'ulimit -Hn' and 'ulimit -l'");
    return events->all.count > count;
}

uint64_t open_events_count_lost(const struct open_events *events, enum ring_kind ring)
{
    uint64_t lost = 0;
    vector_each (event, &events->all) {
        const struct planned_event *planned = &events->plan->events.items[event->planned];
        uint64_t words[3]; /* the count, perhaps a time, and the loss */
        ssize_t size = planned->ring == ring && planned->event.attributes.read_format
                           ? read(event->descriptor, words, sizeof words)
                           : 0;
        if (size > (ssize_t)sizeof *words)
            lost += words[(size_t)size / sizeof *words - 1];
    }
    return lost;
}
