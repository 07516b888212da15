#include "tools/record/borrowed_settings.h"

#include "tools/base/message.h"
#include "tools/target/target.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define RATE_FILE "/proc/sys/kernel/perf_event_max_sample_rate"
#define RATE_NAME "kernel.perf_event_max_sample_rate"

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

/* The pipe closes however `record` ends, even by SIGKILL. */
static _Noreturn void keep_rate(const int ends[2], long rate)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    dup2(ends[0], STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    for (char byte; read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR;) {
    }
    _exit(kernel_setting(RATE_FILE) == rate || set_rate(rate) ? 0 : 1);
}

static bool borrow_rate(struct borrowed_settings *settings, unsigned rate)
{
    long before = kernel_setting(RATE_FILE);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail("cannot make a pipe: %s", strerror(errno));
    pid_t keeper = fork();
    if (keeper == 0)
        keep_rate(ends, before);
    close(ends[0]);
    if (keeper < 0) {
        close(ends[1]);
        return fail("cannot start a process: %s", strerror(errno));
    }
    settings->keeper = keeper;
    settings->keeper_pipe = ends[1];
    return set_rate(rate) ||
           fail("cannot set " RATE_NAME ": %s; %s", strerror(errno),
                errno == EINVAL ? "it is fixed while kernel.perf_cpu_time_max_percent is 0 or 100"
                                : "run as root, or leave out --max-sample-rate");
}

static bool borrow_priority(struct borrowed_settings *settings, int priority)
{
    settings->policy = sched_getscheduler(0);
    sched_getparam(0, &settings->parameters);
    settings->is_realtime = sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK,
                                               &(struct sched_param){priority}) == 0;
    return settings->is_realtime ||
           fail("cannot take the real-time priority %d: %s; it needs root, CAP_SYS_NICE or "
                "'ulimit -r %d', and a control group that has real-time CPU time",
                priority, strerror(errno), priority);
}

bool settings_borrow(struct borrowed_settings *settings, const struct sampling_options *options)
{
    return (!options->max_sample_rate || borrow_rate(settings, options->max_sample_rate)) &&
           (!options->realtime_priority || borrow_priority(settings, options->realtime_priority));
}

void settings_return(struct borrowed_settings *settings)
{
    /* Without CAP_SYS_NICE, the flag cannot be taken off again. */
    if (settings->is_realtime)
        sched_setscheduler(0, settings->policy | SCHED_RESET_ON_FORK, &settings->parameters);
    if (settings->keeper) {
        int status = 0;
        close(settings->keeper_pipe);
        if (waitpid(settings->keeper, &status, 0) > 0 && status != 0)
            warn("could not put " RATE_NAME " back; set it with sysctl");
    }
    *settings = (struct borrowed_settings){0};
}
