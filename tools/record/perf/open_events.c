#include "tools/record/perf/open_events.h"

#include "tools/base/message.h"
#include "tools/perf_events/open.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    SIDE_RING_SHARE = 16,
    SMALLEST_SIDE_RING = 64 << 10,
    LARGEST_SIDE_RING = 4 << 20,
    LARGEST_WATERMARK = 4 << 20,
};

enum outcome {
    OPENED,
    NO_EVENT,
    NO_RING,
};

/* Gives up, one at a time, what the kernel is too old for or the user may not have. */
static int open_planned(struct planned_event *planned, pid_t pid, int cpu)
{
    struct perf_event_attr *attributes = &planned->event.attributes;
    bool may_leave_kernel = !planned->needs_kernel && !planned->event.has_chosen_levels;
    for (;;) {
        int descriptor = event_open(attributes, pid, cpu);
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
    size_t share = SMALLER(plan->ring_size / SIDE_RING_SHARE, LARGEST_SIDE_RING);
    return ring == RING_SAMPLES ? plan->ring_size : LARGER(share, SMALLEST_SIDE_RING);
}

static enum outcome add_event(struct open_events *events, size_t index, pid_t pid,
                              struct cpu_rings *cpu)
{
    struct planned_event *planned = &events->plan->events.items[index];
    size_t ring_size = size_of_ring(events->plan, planned->ring);
    planned->event.attributes.wakeup_watermark =
        (uint32_t)SMALLER(ring_size / 4, LARGEST_WATERMARK);
    events->refused = index;
    struct open_event added = {open_planned(planned, pid, cpu->cpu), .planned = index};
    if (added.descriptor < 0)
        return NO_EVENT;
    ioctl(added.descriptor, PERF_EVENT_IOC_ID, &added.id);
    if (planned->filter)
        ioctl(added.descriptor, PERF_EVENT_IOC_SET_FILTER, planned->filter);
    vector_push(&events->all, added);
    word_map_put(&events->planned_of_id, added.id, index + 1);
    /* A ring wakes all of its events, but each of them hangs up with its own thread. */
    if (index == 0 || planned->ring != RING_SAMPLES)
        vector_push(&events->watched, (struct pollfd){.fd = added.descriptor, .events = POLLIN});
    int *owner = &cpu->owners[planned->ring];
    if (*owner >= 0)
        return ioctl(added.descriptor, PERF_EVENT_IOC_SET_OUTPUT, *owner) == 0 ? OPENED : NO_EVENT;
    *owner = added.descriptor;
    return rings_add(&events->rings, added.descriptor, ring_size) ? OPENED : NO_RING;
}

static enum outcome add_set(struct open_events *events, pid_t pid, struct cpu_rings *cpu)
{
    enum outcome outcome = OPENED;
    for (size_t i = 0; outcome == OPENED && i < events->plan->events.count; i++)
        outcome = add_event(events, i, pid, cpu);
    return outcome;
}

static enum outcome open_on_all_cpus(struct open_events *events, pid_t pid)
{
    vector_push(&events->watched, (struct pollfd){.events = POLLIN});
    for (int number = 0; number < sysconf(_SC_NPROCESSORS_CONF); number++) {
        struct cpu_rings cpu = {number, {-1, -1, -1}};
        enum outcome outcome = add_set(events, pid, &cpu);
        if (outcome == NO_EVENT && errno == ENODEV && events->refused == 0)
            continue; /* the CPU is offline */
        if (outcome != OPENED)
            return outcome;
        vector_push(&events->cpus, cpu);
    }
    return events->cpus.count ? OPENED : NO_EVENT;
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
                       tid, strerror(errno), events->plan->events.count);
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

static bool explain_refusal(const struct planned_event *planned, struct target target, int cause,
                            struct error *error)
{
    long paranoid = kernel_setting("/proc/sys/kernel/perf_event_paranoid");
    if (cause == EACCES && target.kind == TARGET_MACHINE && paranoid > 0)
        return error_set(
            error,
            "recording the whole machine needs root, CAP_PERFMON or 'sudo sysctl "
            "kernel.perf_event_paranoid=0' (it is %ld); -p PID and a command need neither",
            paranoid);
    if (planned->ring == RING_SAMPLES && strcmp(planned->event.name, "cpu-clock") != 0) {
        struct event event = planned->event;
        event.has_chosen_levels |= planned->needs_kernel;
        return event_explain_refusal(&event, target.kind == TARGET_COMMAND ? 0 : target.pid, cause,
                                     error);
    }
    if (cause == EACCES && paranoid > 2)
        return error_set(
            error,
            "perf_event is closed to ordinary users (kernel.perf_event_paranoid is %ld); "
            "open it with 'sudo sysctl kernel.perf_event_paranoid=2'",
            paranoid);
    if (cause == EACCES || cause == EPERM || cause == ENOSYS)
        return error_set(error, "perf_event_open was refused: %s; %s", strerror(cause),
                         event_denial_remedy(cause));
    return error_set(error, "cannot open a perf event: %s", strerror(cause));
}

bool open_events_open(struct open_events *events, struct sampling_plan *plan, struct target target,
                      struct error *error)
{
    const char *remedy = "raise 'ulimit -l' or kernel.perf_event_mlock_kb";
    allow_many_descriptors();
    /* An ordinary user's rings have to fit into the limit on locked memory. */
    for (size_t wanted = plan->ring_size;; plan->ring_size /= 2) {
        *events = (struct open_events){.plan = plan, .error = error};
        enum outcome outcome = open_on_all_cpus(events, target.pid);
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
    vector_free(&events->all);
    vector_free(&events->cpus);
    vector_free(&events->watched);
    word_map_free(&events->planned_of_id);
}

bool open_events_wait(struct open_events *events, int descriptor, int milliseconds)
{
    events->watched.items[0].fd = descriptor;
    poll(events->watched.items, events->watched.count, milliseconds);
    /* An event hangs up when its thread and all that inherited it have ended. */
    size_t live_events = 0;
    for (size_t i = 1; i < events->watched.count; i++) {
        struct pollfd *event = &events->watched.items[i];
        if (event->revents & POLLHUP)
            event->fd = -1;
        live_events += event->fd >= 0;
    }
    return live_events > 0;
}

void open_events_enable(const struct open_events *events, bool is_enabled)
{
    vector_each (event, &events->all)
        ioctl(event->descriptor, is_enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t open_events_count_lost(const struct open_events *events, enum ring_kind ring)
{
    uint64_t lost = 0;
    vector_each (event, &events->all) {
        uint64_t count_and_lost[2];
        if (events->plan->events.items[event->planned].ring == ring &&
            read(event->descriptor, count_and_lost, sizeof count_and_lost) == sizeof count_and_lost)
            lost += count_and_lost[1];
    }
    return lost;
}
