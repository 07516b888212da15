#include "tools/record/perf/thread_rings.h"

#include "tools/record/perf/cpus.h"
#include "tools/record/perf/refusal.h"
#include "tools/target/running_process.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MOST_EVENTS = 1 << 16, /* each takes over a kilobyte of the kernel's, and time to open */
    OTHER_DESCRIPTORS = 64,
    SMALL_RING = 16 << 10,
    SMALL_COPY = 4 << 10,
    LARGE_RING = 1 << 20,
    LARGE_COPY = 32 << 10,
};

static size_t count_threads(pid_t pid)
{
    struct process_ids ids;
    return process_read_ids(pid, &ids) ? ids.threads : 0;
}

static size_t most_events(size_t reserved)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return SMALLER(limit.rlim_max - SMALLER(limit.rlim_max, OTHER_DESCRIPTORS + reserved),
                   MOST_EVENTS);
}

void thread_rings_plan_if_needed(struct sampling_plan *plan, struct target target)
{
    static const enum twin least_needed_first[] = {TWIN_FINE, TWIN_FIRST, TWIN_LEAN};
    if (target.kind != TARGET_PROCESS)
        return;
    struct cpus online = cpus_online();
    struct cpus usable = cpus_of_target(target, &online);
    size_t cpus = cpus_count(&usable);
    size_t threads = count_threads(target.pid);
    for (size_t i = 0; i < plan->further_pids.count; i++)
        threads += count_threads(plan->further_pids.items[i]);
    size_t fitting = most_events(2 * cpus) / LARGER(threads * cpus, 1);
    for (size_t i = 0; i < COUNT_OF(least_needed_first) && plan_set_size(plan) > fitting; i++)
        plan->events.items->has_twin[least_needed_first[i]] = false;
    if (plan_set_size(plan) <= fitting || cpus == 1)
        return;
    plan->has_thread_rings = true;
    plan->ring_size = LARGE_RING;
    plan->stack_size = SMALLER(plan->stack_size, LARGE_COPY);
    vector_each (planned, &plan->events) {
        planned->event.attributes.inherit = 0;
        planned->event.attributes.disabled = planned->ring != RING_MAPPINGS;
    }
}

static void close_from(struct open_events *events, size_t first)
{
    while (events->all.count > first) {
        const struct open_event *event = &events->all.items[--events->all.count];
        word_map_remove(&events->index_of_id, event->id);
        close(event->descriptor);
    }
}

/* False with errno set. */
static bool add_place(struct open_events *events, pid_t tid, size_t ring_size)
{
    vector_each (planned, &events->plan->events) {
        if (planned->event.attributes.sample_stack_user)
            planned->event.attributes.sample_stack_user = SMALLER(
                events->plan->stack_size, ring_size == SMALL_RING ? SMALL_COPY : LARGE_COPY);
    }
    size_t first = events->all.count;
    errno = EMFILE;
    if (first + events->plan->events.count > most_events(0))
        return false;
    if (open_events_add_thread_ring(events, tid, ring_size))
        return true;
    int cause = errno;
    rings_remove(&events->rings, events->cpus.items[--events->cpus.count].rings->owner);
    close_from(events, first);
    errno = cause;
    return false;
}

static bool is_running(pid_t tid)
{
    struct process_ids ids;
    return process_read_ids(tid, &ids) && ids.state == 'R';
}

static bool add_new_threads(struct open_events *events, pid_t pid, const struct word_map *known)
{
    size_t count = events->cpus.count;
    struct thread_ids threads = {0};
    process_list_threads(pid, &threads);
    vector_each (tid, &threads.all) {
        if (word_map_get(known, (uint64_t)*tid))
            continue;
        if (add_place(events, *tid, SMALL_RING))
            events->cpus.items[events->cpus.count - 1].may_grow = is_running(*tid);
        else if (errno != ESRCH)
            events->cause_of_gap = errno;
    }
    vector_free(&threads.all);
    return events->cpus.count > count;
}

/* The old ring stays until it has been read to its end. */
static void enlarge(struct open_events *events, size_t index)
{
    events->cpus.items[index].may_grow = false;
    if (!add_place(events, events->cpus.items[index].tid, LARGE_RING))
        return;
    struct cpu_rings *old = &events->cpus.items[index];
    old->rings->has_hung_up = true;
    for (size_t i = 0; i < events->plan->events.count; i++) {
        struct open_event *event = &events->all.items[index * events->plan->events.count + i];
        event->is_retired = true;
        ioctl(event->descriptor, PERF_EVENT_IOC_DISABLE, 0);
    }
}

/* Every place has a whole set, in the plan's order. The last one fills the gap. */
static void remove_place(struct open_events *events, size_t index)
{
    size_t set = events->plan->events.count;
    size_t first = index * set;
    size_t last = events->all.count - set;
    struct cpu_rings *place = &events->cpus.items[index];
    rings_remove(&events->rings, place->rings->owner);
    *place = events->cpus.items[--events->cpus.count];
    place->rings->polled = first;
    place->rings->last = first + set - 1;
    for (size_t i = 0; i < set; i++) {
        struct open_event moved = events->all.items[last + i];
        events->all.items[last + i] = events->all.items[first + i];
        moved.next_in_ring = first + i + 1;
        events->all.items[first + i] = moved;
        word_map_put(&events->index_of_id, moved.id, first + i + 1);
    }
    close_from(events, last);
}

bool thread_rings_follow(struct open_events *events, struct pid_list processes)
{
    for (size_t i = events->cpus.count; i-- > 0;) {
        const struct cpu_rings *place = &events->cpus.items[i];
        if (place->rings->has_hung_up) {
            if (ring_is_empty(rings_find(&events->rings, place->rings->owner)))
                remove_place(events, i);
        } else if (place->may_grow && place->ring_size == SMALL_RING) {
            enlarge(events, i);
        }
    }
    if (!processes.count)
        return false;
    struct word_map known = {0};
    vector_each (place, &events->cpus)
        word_map_put(&known, (uint64_t)place->tid, true);
    bool has_new = false;
    for (size_t i = 0; i < processes.count; i++)
        has_new |= add_new_threads(events, processes.items[i], &known);
    word_map_free(&known);
    return has_new;
}

bool thread_rings_open(struct open_events *events)
{
    thread_rings_follow(events, (struct pid_list){&events->target.pid, 1});
    thread_rings_follow(events, events->plan->further_pids);
    thread_rings_follow(events, (struct pid_list){0}); /* for those that are running */
    return events->all.count ||
           explain_refusal(&events->plan->events.items[events->refused], events->target,
                           events->cause_of_gap ? events->cause_of_gap : ESRCH, events->error);
}

void thread_rings_note_sample(struct open_events *events, const struct open_event *source)
{
    size_t index = (size_t)(source - events->all.items) / events->plan->events.count;
    events->cpus.items[index].may_grow = true;
}
