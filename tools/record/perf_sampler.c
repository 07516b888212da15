#include "tools/record/perf_sampler.h"

#include "tools/base/hash.h"
#include "tools/base/message.h"
#include "tools/record/for_stock_perf.h"
#include "tools/record/made_records.h"
#include "tools/record/ring.h"
#include "tools/unwind/x86_64/arch.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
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

struct perf_sampler {
    struct sampler base;
    struct perf_event_attr attributes; /* of the sampled event, as the kernel accepted them */
    struct rings rings;
    /* For each CPU the sampled event, then one that only reports mappings, forks and names. That
     * one has a ring of its own, so that a flood of samples cannot push its records out. */
    VECTOR(int) events;
    VECTOR(uint64_t) ids;
    VECTOR(struct pollfd) watched; /* a place for the caller's descriptor, then the events */
    size_t ring_size;
    VECTOR(int) cpus; /* of each pair of rings; the events of further threads write to them too */
    struct word_map counting_events; /* by thread and CPU */
    uint64_t lost_samples;
    bool is_stopped;
    perf_record_handler *handler; /* during a drain */
    void *context;
};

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
    vector_push(&sampler->events, event);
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
        close(sampler->events.items[--sampler->events.count]);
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

static bool add_thread(void *context, pid_t tid)
{
    struct perf_sampler *sampler = context;
    for (size_t i = 0; i < sampler->cpus.count; i++) {
        const int *owners = &sampler->events.items[2 * i];
        if (add_pair(sampler, tid, sampler->cpus.items[i], owners[0], owners[1]) != OPENED)
            return errno == ESRCH || /* it has ended */
                   fail("cannot sample thread %d: %s; each thread needs two descriptors for "
                        "each CPU, so check 'ulimit -Hn'",
                        tid, strerror(errno));
    }
    return true;
}

static bool explain_refusal(struct target target, int cause)
{
    long paranoid = kernel_setting("/proc/sys/kernel/perf_event_paranoid");
    if (cause == EACCES && target.kind == TARGET_MACHINE && paranoid > 0)
        return fail("recording the whole machine needs root, CAP_PERFMON or 'sudo sysctl "
                    "kernel.perf_event_paranoid=0' (it is %ld); -p PID and a command need neither",
                    paranoid);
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

static void close_events(struct perf_sampler *sampler)
{
    rings_free(&sampler->rings);
    vector_each (event, &sampler->events)
        close(*event);
    vector_free(&sampler->events);
    vector_free(&sampler->ids);
    vector_free(&sampler->cpus);
}

static bool open_events(struct perf_sampler *sampler, struct target target)
{
    const struct perf_event_attr *attributes = &sampler->attributes;
    allow_many_descriptors();
    int cpus = (int)sysconf(_SC_NPROCESSORS_CONF);
    size_t wanted =
        (size_t)(attributes->sample_stack_user + 512) * attributes->sample_freq / RINGS_A_SECOND;
    size_t size = LARGEST_RING;
    while (size > SMALLEST_RING && (size * 2 > wanted * 3 || size * (size_t)cpus > ALL_RINGS))
        size /= 2;
    /* An ordinary user's rings have to fit into the limit on locked memory. */
    for (;; size /= 2) {
        sampler->ring_size = size;
        enum outcome outcome = open_all(sampler, target.pid, cpus);
        if (outcome == OPENED)
            return target_each_further_thread(target, add_thread, sampler);
        int cause = errno;
        close_events(sampler);
        if (outcome == NO_EVENT)
            return explain_refusal(target, cause);
        if (size == SMALLEST_RING)
            return fail("cannot map the sample buffers: %s; raise 'ulimit -l' or "
                        "kernel.perf_event_mlock_kb",
                        strerror(cause));
    }
}

static void describe(struct sampler *base, struct perf_writer *writer, char *const command[])
{
    const struct perf_sampler *sampler = (struct perf_sampler *)base;
    struct perf_event_attr stored = sampler->attributes;
    stored.sample_type = RING_COMMON_FIELDS | PERF_SAMPLE_CALLCHAIN;
    stored.sample_regs_user = stored.sample_stack_user = 0;
    stored.read_format = 0;
    stored.exclude_callchain_user = 0;
    stored.mmap = stored.mmap2 = stored.comm = stored.comm_exec = stored.task = 1;
    perf_writer_add_event(writer, &stored, "cpu-clock", sampler->ids.items, sampler->ids.count);
    perf_writer_begin(writer, command);
    if (!stored.exclude_kernel)
        write_kernel_mapping(writer, base->id);
}

static bool wait_for_records(struct sampler *base, int descriptor, int milliseconds)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    sampler->watched.items[0].fd = descriptor;
    poll(sampler->watched.items, sampler->watched.count, milliseconds);
    /* An event hangs up when its thread and all that inherited it have ended. */
    size_t live_events = 0;
    for (size_t i = 1; i < sampler->watched.count; i++) {
        struct pollfd *event = &sampler->watched.items[i];
        if (event->revents & POLLHUP)
            event->fd = -1;
        live_events += event->fd >= 0;
    }
    return live_events > 0;
}

static bool takes_samples(const struct perf_sampler *sampler, uint64_t id)
{
    for (size_t i = 0; i < sampler->ids.count; i += 2) {
        if (sampler->ids.items[i] == id)
            return true;
    }
    return false;
}

/* A thread that started during an attach may have two sets of events, and so may its children.
 * On each CPU, the first event that samples it is the one that counts. */
static bool is_second_copy(struct perf_sampler *sampler, const struct perf_record *record)
{
    if (sampler->events.count == 2 * sampler->cpus.count)
        return false;
    uint64_t key = word_of_pair(record->tid, record->cpu);
    uint64_t id = perf_record_id(record->bytes, &sampler->attributes);
    if (!word_map_get(&sampler->counting_events, key))
        word_map_put(&sampler->counting_events, key, id);
    return word_map_get(&sampler->counting_events, key) != id;
}

static void take_record(void *context, struct cursor bytes)
{
    struct perf_sampler *sampler = context;
    struct perf_record record;
    if (!perf_record_parse(&record, bytes, &sampler->attributes) ||
        (record.type == PERF_RECORD_SAMPLE && is_second_copy(sampler, &record)))
        return;
    if (record.type == PERF_RECORD_LOST &&
        !takes_samples(sampler, perf_record_id(bytes, &sampler->attributes))) {
        sampler->base.lost_side_records += record.lost;
        return;
    }
    for (size_t i = 0; record.type == PERF_RECORD_EXIT && i < sampler->cpus.count; i++)
        word_map_remove(&sampler->counting_events,
                        word_of_pair(record.tid, (uint32_t)sampler->cpus.items[i]));
    sampler->lost_samples += record.lost;
    sampler->handler(sampler->context, &record);
}

/* Every sample that was lost, also those that no record has told of yet; 0 before Linux 6.0. */
static uint64_t count_lost(const struct perf_sampler *sampler)
{
    uint64_t lost = 0;
    for (size_t i = 0; i < sampler->events.count; i += 2) {
        uint64_t count_and_lost[2];
        if (read(sampler->events.items[i], count_and_lost, sizeof count_and_lost) ==
            sizeof count_and_lost)
            lost += count_and_lost[1];
    }
    return lost;
}

static void drain(struct sampler *base, uint64_t time, perf_record_handler *handler, void *context)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    sampler->handler = handler;
    sampler->context = context;
    rings_drain(&sampler->rings, time, take_record, sampler);
    /* The kernel tells of a loss with the next record that fits, and at the end none comes. */
    uint64_t lost = sampler->is_stopped ? count_lost(sampler) : 0;
    if (lost > sampler->lost_samples)
        make_lost_record(&(struct record_maker){handler, context, base->id, time},
                         lost - sampler->lost_samples);
}

static void stop(struct sampler *base)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    vector_each (event, &sampler->events)
        ioctl(*event, PERF_EVENT_IOC_DISABLE, 0);
    sampler->is_stopped = true;
}

static void close_sampler(struct sampler *base)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    close_events(sampler);
    vector_free(&sampler->watched);
    word_map_free(&sampler->counting_events);
    free(sampler);
}

struct sampler *perf_sampler_open(struct target target, const struct sampling_options *options)
{
    struct perf_sampler *sampler = allocate(1, sizeof *sampler);
    sampler->base = (struct sampler){.describe = describe,
                                     .wait = wait_for_records,
                                     .drain = drain,
                                     .stop = stop,
                                     .close = close_sampler};
    sampler->attributes = sampled_event(options->frequency, options->stack_size);
    sampler->attributes.disabled = sampler->attributes.enable_on_exec =
        target.kind == TARGET_COMMAND;
    sampler->attributes.inherit = target.kind != TARGET_MACHINE;
    sampler->attributes.exclude_idle = target.kind == TARGET_MACHINE;
    if (!open_events(sampler, target)) {
        close_sampler(&sampler->base);
        return NULL;
    }
    sampler->base.id = sampler->ids.items[0];
    vector_push(&sampler->watched, (struct pollfd){.events = POLLIN});
    vector_each (event, &sampler->events)
        vector_push(&sampler->watched, (struct pollfd){.fd = *event, .events = POLLIN});
    return &sampler->base;
}
