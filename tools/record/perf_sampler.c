#include "tools/record/perf_sampler.h"

#include "common/procfs.h"
#include "tools/base/hash.h"
#include "tools/base/message.h"
#include "tools/record/running_process.h"
#include "tools/unwind/x86_64/arch.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FORMAT_LOST (1U << 4)

enum {
    SMALLEST_RING = 128 << 10,
    LARGEST_RING = 32 << 20,
    ALL_RINGS = 512 << 20,
    RINGS_A_SECOND = 8, /* a ring holds this part of a second's samples */
    SIDE_RING_SHARE = 16,
    SMALLEST_SIDE_RING = 64 << 10,
};

static long kernel_setting(const char *path)
{
    char value[32];
    return procfs_read(path, value, sizeof value) ? strtol(value, NULL, 10) : 0;
}

static struct perf_event_attr sampled_event(unsigned frequency, uint32_t stack_size)
{
    long most = kernel_setting("/proc/sys/kernel/perf_event_max_sample_rate");
    if (most > 0 && frequency > most) {
        warn("sampling at %ld Hz, the most that kernel.perf_event_max_sample_rate allows", most);
        frequency = (unsigned)most;
    }
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_freq = frequency,
        .freq = 1,
        .sample_type = RING_COMMON_FIELDS | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
                       PERF_SAMPLE_STACK_USER,
        .sample_regs_user = ARCH_SAMPLED_REGISTERS,
        .sample_stack_user = stack_size,
        .read_format = FORMAT_LOST,
        .inherit = 1,
        .exclude_hv = 1,
        .exclude_callchain_user = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .watermark = 1,
    };
}

static struct perf_event_attr side_event(struct perf_event_attr attributes)
{
    attributes.config = PERF_COUNT_SW_DUMMY;
    attributes.freq = 0;
    attributes.sample_period = 1;
    attributes.sample_type = RING_COMMON_FIELDS;
    attributes.sample_regs_user = 0;
    attributes.sample_stack_user = 0;
    attributes.mmap = attributes.mmap2 = attributes.build_id = 1;
    attributes.comm = attributes.comm_exec = attributes.task = 1;
    return attributes;
}

/* Gives up, one at a time, what the kernel is too old for or the user may not have. */
static int open_event(struct perf_event_attr *attributes, pid_t pid, int cpu)
{
    for (;;) {
        int event =
            (int)syscall(SYS_perf_event_open, attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
        if (event >= 0)
            return event;
        if ((errno == EACCES || errno == EPERM) && !attributes->exclude_kernel)
            attributes->exclude_kernel = attributes->exclude_callchain_kernel = 1;
        else if (errno == EINVAL && attributes->read_format)
            attributes->read_format = 0;
        else if (errno == EINVAL && attributes->build_id)
            attributes->build_id = 0;
        else
            return -1;
    }
}

enum outcome {
    OPENED,
    NO_EVENT,
    NO_RING,
};

/* With a `ring_owner`, the event writes to that one's ring. */
static enum outcome add_event(struct perf_sampler *sampler, struct perf_event_attr *attributes,
                              pid_t pid, int cpu, size_t ring_size, int ring_owner)
{
    attributes->wakeup_watermark = (uint32_t)(ring_size / 4);
    int event = open_event(attributes, pid, cpu);
    if (event < 0)
        return NO_EVENT;
    uint64_t id = 0;
    ioctl(event, PERF_EVENT_IOC_ID, &id);
    vector_push(&sampler->events, (struct pollfd){.fd = event, .events = POLLIN});
    vector_push(&sampler->ids, id);
    if (ring_owner >= 0)
        return ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, ring_owner) == 0 ? OPENED : NO_EVENT;
    return rings_add(&sampler->rings, event, ring_size) ? OPENED : NO_RING;
}

/* The owners are the events that have this CPU's rings, or -1 to make those. */
static enum outcome add_pair(struct perf_sampler *sampler, pid_t pid, int cpu, int owner,
                             int side_owner)
{
    size_t count = sampler->events.count;
    size_t side_size = LARGER(sampler->ring_size / SIDE_RING_SHARE, SMALLEST_SIDE_RING);
    enum outcome outcome =
        add_event(sampler, &sampler->attributes, pid, cpu, sampler->ring_size, owner);
    struct perf_event_attr side = side_event(sampler->attributes);
    if (outcome == OPENED)
        outcome = add_event(sampler, &side, pid, cpu, side_size, side_owner);
    int cause = errno;
    for (; outcome != OPENED && sampler->events.count > count; sampler->ids.count--)
        close(sampler->events.items[--sampler->events.count].fd);
    errno = cause;
    return outcome;
}

static enum outcome open_all(struct perf_sampler *sampler, pid_t pid, int cpus)
{
    for (int cpu = 0; cpu < cpus; cpu++) {
        enum outcome outcome = add_pair(sampler, pid, cpu, -1, -1);
        if (outcome == NO_EVENT && errno == ENODEV)
            continue; /* the CPU is offline */
        if (outcome != OPENED)
            return outcome;
        vector_push(&sampler->cpus, cpu);
    }
    return sampler->events.count ? OPENED : NO_EVENT;
}

static bool add_thread(struct perf_sampler *sampler, pid_t tid)
{
    for (size_t i = 0; i < sampler->cpus.count; i++) {
        const struct pollfd *owners = &sampler->events.items[2 * i];
        if (add_pair(sampler, tid, sampler->cpus.items[i], owners[0].fd, owners[1].fd) != OPENED)
            return errno == ESRCH; /* it has ended */
    }
    return true;
}

/* A new thread inherits the events only if its creator had them by then. So the list is read until
 * it has no new thread, and one that ends up with two sets has its samples sifted later. */
static bool add_other_threads(struct perf_sampler *sampler, pid_t pid)
{
    const int most_rounds = 8;
    struct word_map known = {0};
    word_map_put(&known, (uint64_t)pid, true);
    bool is_whole = true;
    size_t count = 0;
    for (int round = 0; is_whole && count < known.count && round < most_rounds; round++) {
        struct thread_ids threads = {0};
        count = known.count;
        process_list_threads(pid, &threads);
        for (size_t i = 0; is_whole && i < threads.all.count; i++) {
            pid_t tid = threads.all.items[i];
            is_whole = word_map_get(&known, (uint64_t)tid) || add_thread(sampler, tid) ||
                       fail("cannot sample thread %d: %s; each thread needs two descriptors for "
                            "each CPU, so check 'ulimit -Hn'",
                            tid, strerror(errno));
            word_map_put(&known, (uint64_t)tid, true);
        }
        vector_free(&threads.all);
    }
    word_map_free(&known);
    return is_whole;
}

static bool explain_refusal(int cause)
{
    long paranoid = kernel_setting("/proc/sys/kernel/perf_event_paranoid");
    if ((cause == EACCES || cause == EPERM) && paranoid > 2)
        return fail("perf_event is closed to ordinary users (kernel.perf_event_paranoid is %ld); "
                    "open it with 'sudo sysctl kernel.perf_event_paranoid=2'",
                    paranoid);
    if (cause == EACCES || cause == EPERM || cause == ENOSYS)
        return fail("perf_event_open was refused: %s; in a container, allow it with "
                    "'--cap-add PERFMON' or in the seccomp profile",
                    strerror(cause));
    return fail("cannot open a perf event: %s", strerror(cause));
}

static void allow_many_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

bool perf_sampler_open(struct perf_sampler *sampler, pid_t pid, bool is_running, unsigned frequency,
                       uint32_t stack_size)
{
    *sampler = (struct perf_sampler){.attributes = sampled_event(frequency, stack_size)};
    sampler->attributes.disabled = sampler->attributes.enable_on_exec = !is_running;
    allow_many_descriptors();
    int cpus = (int)sysconf(_SC_NPROCESSORS_CONF);
    size_t wanted = (size_t)(stack_size + 512) * sampler->attributes.sample_freq / RINGS_A_SECOND;
    size_t size = LARGEST_RING;
    while (size > SMALLEST_RING && (size * 2 > wanted * 3 || size * (size_t)cpus > ALL_RINGS))
        size /= 2;
    /* An ordinary user's rings have to fit into the limit on locked memory. */
    for (;; size /= 2) {
        sampler->ring_size = size;
        enum outcome outcome = open_all(sampler, pid, cpus);
        if (outcome == OPENED)
            return !is_running || add_other_threads(sampler, pid);
        int cause = errno;
        perf_sampler_close(sampler);
        if (outcome == NO_EVENT)
            return explain_refusal(cause);
        if (size == SMALLEST_RING)
            return fail("cannot map the sample buffers: %s; raise 'ulimit -l' or "
                        "kernel.perf_event_mlock_kb",
                        strerror(cause));
    }
}

void perf_sampler_stop(struct perf_sampler *sampler)
{
    vector_each (event, &sampler->events)
        ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
}

void perf_sampler_close(struct perf_sampler *sampler)
{
    rings_free(&sampler->rings);
    vector_each (event, &sampler->events)
        close(event->fd);
    vector_free(&sampler->events);
    vector_free(&sampler->ids);
    vector_free(&sampler->cpus);
}

bool perf_sampler_takes_samples(const struct perf_sampler *sampler, uint64_t id)
{
    for (size_t i = 0; i < sampler->ids.count; i += 2) {
        if (sampler->ids.items[i] == id)
            return true;
    }
    return false;
}

uint64_t perf_sampler_lost(const struct perf_sampler *sampler)
{
    uint64_t lost = 0;
    for (size_t i = 0; i < sampler->events.count; i += 2) {
        uint64_t count_and_lost[2];
        if (read(sampler->events.items[i].fd, count_and_lost, sizeof count_and_lost) ==
            sizeof count_and_lost)
            lost += count_and_lost[1];
    }
    return lost;
}
