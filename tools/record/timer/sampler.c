#include "tools/record/timer/sampler.h"

#include "tools/record/timer/attach.h"
#include "tools/record/timer/foreign_code.h"
#include "tools/record/timer/ring.h"

#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    EVENT_ID = 1,
    DRAIN_MILLISECONDS = 50,
    EXIT_CHECK_MILLISECONDS = 250,
    /* Less CPU time than this may go unseen without a word. */
    UNSEEN_MILLISECONDS = 250,
    UNSEEN_PERIODS = 20,
    UNSEEN_PERCENT = 25,
};

struct timer_sampler {
    struct sampler base;
    struct timer_reader reader;
    unsigned frequency;
    uint64_t exits_checked;
    uint64_t cpu_time_at_start;
    uint64_t cpu_time; /* of the target, once it is stopped; 0 if unknown */
    bool is_stopped;
};

static void describe(struct sampler *base, struct perf_writer *writer, char *const command[])
{
    const struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_freq = ((struct timer_sampler *)base)->frequency,
        .freq = 1,
        .sample_type = SAMPLE_COMMON_FIELDS | PERF_SAMPLE_CALLCHAIN,
        .inherit = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .exclude_callchain_kernel = 1,
        .mmap = 1,
        .mmap2 = 1,
        .comm = 1,
        .comm_exec = 1,
        .task = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    perf_writer_add_event(writer, &attributes, "cpu-timer", &base->id, 1);
    perf_writer_begin(writer, command, base->error);
}

/* A command's time is known once it has been waited for. */
static uint64_t target_cpu_time(const struct timer_sampler *sampler)
{
    clockid_t clock;
    if (sampler->reader.only_pid)
        return clock_getcpuclockid(sampler->reader.only_pid, &clock) == 0 ? clock_now(clock) : 0;
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return (uint64_t)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NANOSECONDS_PER_SECOND +
           (uint64_t)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
}

/* The handler wakes nobody, which would take a descriptor in the program. */
static bool wait_for_records(struct sampler *base, int descriptor, int milliseconds)
{
    struct timer_sampler *sampler = (struct timer_sampler *)base;
    poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1,
         SMALLER(milliseconds, DRAIN_MILLISECONDS));
    /* The children that have ended so far are our own, such as those that merge windows. */
    if (!sampler->reader.only_pid)
        sampler->cpu_time_at_start = target_cpu_time(sampler);
    return timer_reader_has_writers(&sampler->reader);
}

static uint64_t take_trouble(struct timer_sampler *sampler, enum timer_trouble trouble)
{
    return atomic_exchange(&sampler->reader.ring->troubles[trouble], 0);
}

/* Returns whether there were any. */
static bool tell_of_troubles(struct timer_sampler *sampler)
{
    static const char *const explanations[TIMER_TROUBLE_COUNT] = {
        [TIMER_THREADS_WITHOUT_TIMER] = "threads that got no timer; check 'ulimit -i'",
        [TIMER_THREADS_WITHOUT_ROOM] = "threads for which no signal stack could be mapped",
        [TIMER_FOREIGN_PROCESSES] = "processes in another PID namespace; run jitagent in there",
        [TIMER_UNREAD_STACKS] = "the stacks of samples, because process_vm_readv is refused",
    };
    bool has_any = false;
    for (size_t i = 0; i < COUNT_OF(explanations); i++) {
        uint64_t count = explanations[i] ? take_trouble(sampler, (enum timer_trouble)i) : 0;
        if (count)
            warn_to(sampler->base.warnings, "the timer sampler left out %s (%llu in all)",
                    explanations[i], (unsigned long long)count);
        has_any |= count > 0;
    }
    return has_any;
}

/* What the library never got into leaves no sign but its CPU time. */
static void tell_of_unseen_time(const struct timer_sampler *sampler)
{
    const struct timer_reader *reader = &sampler->reader;
    uint64_t seen = reader->processes.sampled_time;
    uint64_t unseen = sampler->cpu_time - SMALLER(seen, sampler->cpu_time);
    if (!atomic_load(&reader->ring->last_image))
        warn_to(sampler->base.warnings, "the command never loaded " TIMER_LIBRARY
                                        ", so it has no samples; the timer sampler "
                                        "cannot get into a static, 32-bit or set-user-ID program");
    else if (unseen > UNSEEN_MILLISECONDS * NANOSECONDS_PER_MILLISECOND &&
             unseen > UNSEEN_PERIODS * reader->settings.period &&
             unseen > sampler->cpu_time / 100 * UNSEEN_PERCENT)
        warn_to(sampler->base.warnings,
                "the timer sampler saw %.1f s of %.1f s of CPU time; it misses %s",
                (double)seen / NANOSECONDS_PER_SECOND,
                (double)sampler->cpu_time / NANOSECONDS_PER_SECOND,
                reader->only_pid ? "the start of each new thread"
                                 : "the loading and ending of each program, and all of one that is "
                                   "static, runs as another user or was started without LD_PRELOAD "
                                   "and " TIMER_VARIABLE);
}

static void drain(struct sampler *base, uint64_t time, perf_record_handler *handler, void *context)
{
    struct timer_sampler *sampler = (struct timer_sampler *)base;
    struct synthesizer synthesizer = {
        .handler = handler, .context = context, .id = base->id, .time = time};
    timer_reader_drain(&sampler->reader, synthesizer);
    uint64_t lost = take_trouble(sampler, TIMER_LOST_SAMPLES);
    if (lost)
        synthesize_lost(&synthesizer, lost);
    base->lost_side_records += take_trouble(sampler, TIMER_LOST_NOTES);
    if (time - sampler->exits_checked >= EXIT_CHECK_MILLISECONDS * NANOSECONDS_PER_MILLISECOND) {
        sampler->exits_checked = time;
        timer_reader_find_exits(&sampler->reader);
    }
    if (sampler->is_stopped && !tell_of_troubles(sampler))
        tell_of_unseen_time(sampler);
}

/* Each timer deletes itself when it next fires. */
static void stop(struct sampler *base)
{
    struct timer_sampler *sampler = (struct timer_sampler *)base;
    atomic_store(&sampler->reader.ring->is_closed, true);
    uint64_t cpu_time = target_cpu_time(sampler);
    sampler->cpu_time = cpu_time - SMALLER(sampler->cpu_time_at_start, cpu_time);
    sampler->is_stopped = true;
    timer_reader_find_exits(&sampler->reader);
}

static void close_sampler(struct sampler *base)
{
    timer_reader_close(&((struct timer_sampler *)base)->reader);
    free(base);
}

static struct timer_sampler *create(const struct sampling_options *options, uid_t user,
                                    struct error *error)
{
    struct timer_sampler *sampler = allocate(1, sizeof *sampler);
    sampler->base = (struct sampler){
        .id = EVENT_ID,
        .describe = describe,
        .wait = wait_for_records,
        .drain = drain,
        .stop = stop,
        .close = close_sampler,
    };
    sampler->frequency = options->frequency;
    if (timer_reader_open(&sampler->reader, NANOSECONDS_PER_SECOND / options->frequency,
                          options->stack_size, user, error))
        return sampler;
    close_sampler(&sampler->base);
    return NULL;
}

static struct sampler *begin(struct timer_sampler *sampler, bool is_ready)
{
    if (!is_ready) {
        close_sampler(&sampler->base);
        return NULL;
    }
    sampler->cpu_time_at_start = target_cpu_time(sampler);
    return &sampler->base;
}

static struct sampler *open_for_command(struct variables *variables,
                                        const struct sampling_options *options, struct error *error)
{
    struct timer_sampler *sampler = create(options, geteuid(), error);
    if (!sampler)
        return NULL;
    char *address = timer_reader_address(&sampler->reader);
    variables_set(variables, TIMER_VARIABLE, address);
    free(address);
    return begin(sampler, variables_preload(variables, TIMER_LIBRARY, error));
}

static struct sampler *open_for_process(pid_t pid, const struct runtime *runtime,
                                        const struct sampling_options *options, struct error *error)
{
    uid_t user;
    bool may_attach = timer_attach_check(pid, runtime, &user, error) &&
                      (options->has_named_sampler || check_foreign_code(pid, runtime, error));
    struct timer_sampler *sampler = may_attach ? create(options, user, error) : NULL;
    if (!sampler)
        return NULL;
    sampler->reader.only_pid = pid;
    sampler->reader.processes.were_running = true;
    return begin(sampler, timer_attach(&sampler->reader, runtime, error));
}

static struct sampler *open_sampler(const struct sampler_request *request)
{
    return request->variables
               ? open_for_command(request->variables, request->options, request->error)
               : open_for_process(request->target.pid, request->runtime, request->options,
                                  request->error);
}

const struct sampler_kind timer_sampler_kind = {
    .name = "timer",
    .limits = "no kernel frames, and at most one sample for each tick of the kernel",
    .lives_in_process = true,
    .open = open_sampler,
};
