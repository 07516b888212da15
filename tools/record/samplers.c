#include "tools/record/samplers.h"

#include "tools/base/message.h"
#include "tools/target/target.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

bool sampler_choice_parse(enum sampler_choice *choice, const char *name)
{
    static const char *const names[] = {"auto", "perf", "timer"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        *choice = (enum sampler_choice)i;
        if (!name || strcmp(name, names[i]) == 0)
            return true;
    }
    return false;
}

/* Asks for the least that sampling needs, and returns 0 or the error. */
static int try_perf_event(void)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    long event = syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (event < 0)
        return errno;
    close((int)event);
    return 0;
}

/* A seccomp filter may answer with SIGSYS, as systemd's do, so under one a child does the asking.
 */
static int probe_perf_event(void)
{
    int ends[2];
    if (prctl(PR_GET_SECCOMP) == 0 || pipe2(ends, O_CLOEXEC) != 0)
        return try_perf_event();
    int cause = EPERM;
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        cause = try_perf_event();
        _exit(write(ends[1], &cause, sizeof cause) < 0);
    }
    close(ends[1]);
    if (child < 0)
        cause = try_perf_event();
    else if (read(ends[0], &cause, sizeof cause) != sizeof cause)
        cause = EPERM;
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return cause;
}

static bool is_refusal(int cause)
{
    return cause == EACCES || cause == EPERM || cause == ENOSYS || cause == ENOENT ||
           cause == ENODEV || cause == EOPNOTSUPP;
}

bool sampler_choice_settle(enum sampler_choice *choice, const char *perf_option)
{
    if (*choice == SAMPLER_TIMER && perf_option)
        return fail("%s needs perf_event; leave out either it or '--sampler timer'", perf_option);
    if (*choice != SAMPLER_AUTO)
        return true;
    int cause = probe_perf_event();
    *choice = is_refusal(cause) ? SAMPLER_TIMER : SAMPLER_PERF;
    if (*choice == SAMPLER_PERF)
        return true;
    bool is_setting = cause == EACCES && kernel_setting("/proc/sys/kernel/perf_event_paranoid") > 2;
    const char *reason = is_setting ? "kernel.perf_event_paranoid is above 2" : strerror(cause);
    if (perf_option)
        return fail("%s needs perf_event, which is refused here (%s); leave it out to use the "
                    "timer sampler, or %s",
                    perf_option, reason,
                    is_setting ? "run 'sudo sysctl kernel.perf_event_paranoid=2'"
                               : "allow perf_event_open, in Docker with '--cap-add PERFMON'");
    inform("perf_event is refused here (%s), so the timer sampler is used: no kernel frames, and "
           "at most one sample for each tick of the kernel",
           reason);
    return true;
}
