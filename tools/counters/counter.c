#include "tools/counters/counter.h"

#include "tools/base/message.h"
#include "tools/perf_events/open.h"
#include "tools/target/running_process.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    MOST_ATTEMPTS = 8
};

struct counter *counters_add(struct counters *counters, const struct event *event)
{
    vector_push(&counters->all, (struct counter){.event = event, .attributes = event->attributes});
    return &counters->all.items[counters->all.count - 1];
}

/* Returns 0 or an errno. */
static int open_one(struct counter *counter, struct target target, pid_t tid, int cpu)
{
    struct perf_event_attr attributes = counter->attributes;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes.precise_ip = 0; /* only samples have an address */
    attributes.disabled = 1;
    attributes.inherit = target.kind != TARGET_MACHINE;
    attributes.enable_on_exec = target.kind == TARGET_COMMAND;
    int descriptor = event_open(&attributes, tid, counter->is_for_one_cpu ? sched_getcpu() : cpu);
    if (descriptor < 0)
        return errno;
    vector_push(&counter->descriptors, descriptor);
    return counter->filter && ioctl(descriptor, PERF_EVENT_IOC_SET_FILTER, counter->filter) != 0
               ? errno
               : 0;
}

/* A thread may have ended and a CPU may be offline, but not all of them. */
static bool open_everywhere(struct counter *counter, struct target target,
                            const struct thread_ids *threads, struct error *error)
{
    bool is_by_cpu = target.kind == TARGET_MACHINE;
    size_t places = is_by_cpu ? (size_t)sysconf(_SC_NPROCESSORS_CONF) : threads->all.count;
    size_t before = counter->descriptors.count;
    int absence = is_by_cpu ? ENODEV : ESRCH;
    int cause = 0;
    for (size_t i = 0; i < places && (!cause || cause == absence); i++) {
        cause = is_by_cpu ? open_one(counter, target, -1, (int)i)
                          : open_one(counter, target, threads->all.items[i], -1);
    }
    if ((!cause || cause == absence) && counter->descriptors.count > before)
        return true;
    return event_explain_refusal(counter->event, target.kind == TARGET_COMMAND ? 0 : target.pid,
                                 cause ? cause : absence, error);
}

static void close_from(struct counter *counter, size_t first)
{
    while (counter->descriptors.count > first)
        close(counter->descriptors.items[--counter->descriptors.count]);
}

static int compare_ids(const void *left, const void *right)
{
    return COMPARE(*(const pid_t *)left, *(const pid_t *)right);
}

static bool has_new_thread(pid_t pid, struct thread_ids *known)
{
    struct thread_ids now = {0};
    process_list_threads(pid, &now);
    vector_sort(&known->all, compare_ids);
    bool has_new = false;
    vector_each (tid, &now.all)
        has_new |= !bsearch(tid, known->all.items, known->all.count, sizeof *tid, compare_ids);
    vector_free(&now.all);
    return has_new;
}

/* Nothing tells whether a thread that started meanwhile has inherited the counter, and with two it
 * would count double. So then we start again. */
static bool open_settled(struct counter *counter, struct target target, bool *is_settled,
                         struct error *error)
{
    size_t first = counter->descriptors.count;
    for (int attempt = 1;; attempt++) {
        struct thread_ids threads = {0};
        if (target.kind == TARGET_PROCESS)
            process_list_threads(target.pid, &threads);
        if (!threads.all.count)
            vector_push(&threads.all, target.pid);
        bool is_open = open_everywhere(counter, target, &threads, error);
        bool is_in_doubt =
            is_open && target.kind == TARGET_PROCESS && has_new_thread(target.pid, &threads);
        vector_free(&threads.all);
        if (!is_in_doubt || attempt == MOST_ATTEMPTS) {
            *is_settled &= !is_in_doubt;
            return is_open;
        }
        close_from(counter, first);
    }
}

static void switch_from(const struct counter *counter, size_t first, unsigned long request)
{
    for (size_t i = first; i < counter->descriptors.count; i++)
        ioctl(counter->descriptors.items[i], request, 0);
}

bool counters_open(struct counters *counters, struct target target, struct error *error)
{
    allow_many_descriptors();
    size_t *firsts = allocate(counters->all.count + 1, sizeof *firsts);
    bool is_open = true;
    bool is_settled = true;
    for (size_t i = 0; is_open && i < counters->all.count; i++) {
        firsts[i] = counters->all.items[i].descriptors.count;
        is_open = open_settled(&counters->all.items[i], target, &is_settled, error);
    }
    for (size_t i = 0; is_open && target.kind != TARGET_COMMAND && i < counters->all.count; i++)
        switch_from(&counters->all.items[i], firsts[i], PERF_EVENT_IOC_ENABLE);
    free(firsts);
    if (is_open && !is_settled)
        warn("process %d keeps starting threads; one that started just now may not be counted",
             target.pid);
    return is_open;
}

void counters_stop(const struct counters *counters)
{
    vector_each (counter, &counters->all)
        switch_from(counter, 0, PERF_EVENT_IOC_DISABLE);
}

struct reading counter_read(const struct counter *counter)
{
    struct reading sum = {0};
    vector_each (descriptor, &counter->descriptors) {
        struct reading part;
        if (read(*descriptor, &part, sizeof part) != sizeof part)
            continue;
        sum.count += part.count;
        sum.time_enabled += part.time_enabled;
        sum.time_running += part.time_running;
    }
    return sum;
}

void counters_close(struct counters *counters)
{
    vector_each (counter, &counters->all) {
        close_from(counter, 0);
        vector_free(&counter->descriptors);
        free(counter->filter);
    }
    vector_free(&counters->all);
}
