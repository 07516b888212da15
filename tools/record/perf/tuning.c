#include "tools/record/perf/tuning.h"

#include "common/procfs.h"
#include "tools/base/message.h"
#include "tools/record/perf/cpus.h"
#include "tools/target/target.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RATE_FILE "/proc/sys/kernel/perf_event_max_sample_rate"
#define RATE_NAME "kernel.perf_event_max_sample_rate"

enum {
    CROWD_ON_A_CPU = 8,      /* runnable threads */
    SHORTEST_SLICE = 100000, /* nanoseconds */
    LONG_SLICE = 4000000,    /* the usual one has up to 3 ms */
    RESETS_ON_FORK = 1,
};

static bool set_rate(long rate)
{
    char text[32];
    int length = snprintf(text, sizeof text, "%ld\n", rate);
    int file = open(RATE_FILE, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool is_set = write(file, text, (size_t)length) == length;
    int cause = errno;
    close(file);
    errno = cause;
    return is_set;
}

static bool put_rate_back(const struct tuning *settings)
{
    return kernel_setting(RATE_FILE) == settings->rate || set_rate(settings->rate);
}

static void tidy(const void *settings)
{
    put_rate_back(settings);
}

static bool raise_rate_limit(struct tuning *settings, unsigned rate, struct error *error)
{
    settings->rate = kernel_setting(RATE_FILE);
    if (!cleanup_guard_start(&settings->cleanup_guard, tidy, settings, error))
        return false;
    return set_rate(rate) ||
           error_set(error, "cannot set " RATE_NAME ": %s; %s", strerror(errno),
                     errno == EINVAL
                         ? "it is fixed while kernel.perf_cpu_time_max_percent is 0 or 100"
                         : "run as root, or leave out --max-sample-rate");
}

static bool raise_priority(struct tuning *settings, int priority, struct error *error)
{
    settings->policy = sched_getscheduler(0);
    sched_getparam(0, &settings->parameters);
    settings->is_realtime = sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK,
                                               &(struct sched_param){priority}) == 0;
    return settings->is_realtime ||
           error_set(error,
                     "cannot take the real-time priority %d: %s; it needs root, CAP_SYS_NICE or "
                     "'ulimit -r %d', and a control group that has real-time CPU time",
                     priority, strerror(errno), priority);
}

/* Linux 6.12 and later let a waking thread preempt one with a longer slice; older ones ignore it. A
 * slice of 0 is the usual one. Our children inherit neither it nor a raised priority. */
static bool schedule_as(uint32_t policy, int32_t nice, uint64_t slice)
{
    const struct { /* the first version of struct sched_attr */
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice, deadline, period;
    } wish = {sizeof wish, policy, RESETS_ON_FORK, nice, .slice = slice};
    return syscall(SYS_sched_setattr, 0, &wish, 0) == 0;
}

void tuning_choose_manners(struct tuning *settings, enum manners manners)
{
    /* A priority that the user has set is kept. */
    settings->has_manners = (sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) == SCHED_OTHER &&
                            getpriority(PRIO_PROCESS, 0) == 0;
    if (settings->has_manners && manners == PATIENT)
        schedule_as(SCHED_BATCH, 0, LONG_SLICE);
    else if (settings->has_manners && manners == PROMPT)
        schedule_as(SCHED_OTHER, 0, SHORTEST_SLICE);
}

void tuning_make_thread_prompt(void)
{
    if ((sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) == SCHED_OTHER)
        schedule_as(SCHED_OTHER, getpriority(PRIO_PROCESS, 0), SHORTEST_SLICE);
}

void tuning_follow_load(struct tuning *settings, size_t cpus)
{
    if (!settings->has_manners || settings->has_met_crowd ||
        cpus_runnable_threads() < CROWD_ON_A_CPU * cpus)
        return;
    settings->has_met_crowd = true;
    if (!schedule_as(SCHED_OTHER, PRIO_MIN, 0))
        schedule_as(SCHED_OTHER, 0, SHORTEST_SLICE);
}

bool tuning_apply(struct tuning *settings, const struct sampling_options *options,
                  struct error *error)
{
    return (!options->max_sample_rate ||
            raise_rate_limit(settings, options->max_sample_rate, error)) &&
           (!options->realtime_priority ||
            raise_priority(settings, options->realtime_priority, error));
}

void tuning_restore(struct tuning *settings, const struct warnings *warnings)
{
    if (settings->has_manners)
        schedule_as(SCHED_OTHER, 0, 0);
    /* Without CAP_SYS_NICE, the flag cannot be taken off again. */
    if (settings->is_realtime)
        sched_setscheduler(0, settings->policy | SCHED_RESET_ON_FORK, &settings->parameters);
    if (settings->cleanup_guard.pid && !put_rate_back(settings))
        warn_to(warnings, "could not put " RATE_NAME " back to %ld; set it with sysctl",
                settings->rate);
    cleanup_guard_cancel(&settings->cleanup_guard);
    *settings = (struct tuning){0};
}
