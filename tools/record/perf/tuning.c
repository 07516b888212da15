#include "tools/record/perf/tuning.h"

#include "common/procfs.h"
#include "tools/base/message.h"
#include "tools/target/target.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define RATE_FILE "/proc/sys/kernel/perf_event_max_sample_rate"
#define RATE_NAME "kernel.perf_event_max_sample_rate"

enum {
    CROWD_ON_A_CPU = 8 /* runnable threads */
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

static size_t count_runnable_threads(void)
{
    char load[128]; /* three averages, then the runnable threads */
    char *field = load;
    procfs_read("/proc/loadavg", load, sizeof load);
    for (int i = 0; i < 3; i++)
        (void)strtod(field, &field);
    return strtoul(field, NULL, 10);
}

/* A priority that the user has set is kept, and our children do not inherit this one. */
void tuning_follow_load(struct tuning *settings, size_t cpus)
{
    if (!settings->may_take_larger_share || count_runnable_threads() < CROWD_ON_A_CPU * cpus)
        return;
    settings->may_take_larger_share = false;
    if (sched_getscheduler(0) != SCHED_OTHER || getpriority(PRIO_PROCESS, 0) != 0)
        return;
    settings->has_larger_share = setpriority(PRIO_PROCESS, 0, PRIO_MIN) == 0;
    if (settings->has_larger_share)
        sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){0});
}

bool tuning_apply(struct tuning *settings, const struct sampling_options *options,
                  struct error *error)
{
    settings->may_take_larger_share = !options->sched;
    return (!options->max_sample_rate ||
            raise_rate_limit(settings, options->max_sample_rate, error)) &&
           (!options->realtime_priority ||
            raise_priority(settings, options->realtime_priority, error));
}

void tuning_restore(struct tuning *settings, const struct warnings *warnings)
{
    if (settings->has_larger_share)
        setpriority(PRIO_PROCESS, 0, 0);
    /* Without CAP_SYS_NICE, the flag cannot be taken off again. */
    if (settings->is_realtime)
        sched_setscheduler(0, settings->policy | SCHED_RESET_ON_FORK, &settings->parameters);
    if (settings->cleanup_guard.pid && !put_rate_back(settings))
        warn_to(warnings, "could not put " RATE_NAME " back to %ld; set it with sysctl",
                settings->rate);
    cleanup_guard_cancel(&settings->cleanup_guard);
    *settings = (struct tuning){0};
}
