#include "tools/record/perf/probe.h"

#include "tools/perf_events/open.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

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

bool perf_event_is_refused(struct refusal *refusal)
{
    int cause = probe_perf_event();
    if (!is_refusal(cause))
        return false;
    bool is_setting = cause == EACCES && kernel_setting("/proc/sys/kernel/perf_event_paranoid") > 2;
    *refusal = (struct refusal){
        .facility = "perf_event",
        .reason = is_setting ? "kernel.perf_event_paranoid is above 2" : strerror(cause),
        .remedy = is_setting ? "run 'sudo sysctl kernel.perf_event_paranoid=2'"
                             : event_denial_remedy(cause),
    };
    return true;
}
