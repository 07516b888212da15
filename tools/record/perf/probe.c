#include "tools/record/perf/probe.h"

#include "tools/perf_events/open.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* These return 0 or the error. */
static int try_clock(pid_t pid, int cpu)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    long event = syscall(SYS_perf_event_open, &attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (event < 0)
        return errno;
    close((int)event);
    return 0;
}

static int try_own_clock(void)
{
    return try_clock(0, -1);
}

static int try_map(void)
{
    int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(uint32_t), 1, 1, NULL);
    if (map < 0)
        return errno;
    close(map);
    return 0;
}

/* A seccomp filter may answer with SIGSYS, as systemd's do, so under one a child asks. */
static int probe(int (*attempt)(void))
{
    int ends[2];
    if (prctl(PR_GET_SECCOMP) == 0 || pipe2(ends, O_CLOEXEC) != 0)
        return attempt();
    int cause = EPERM;
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        cause = attempt();
        _exit(write(ends[1], &cause, sizeof cause) < 0);
    }
    close(ends[1]);
    if (child < 0)
        cause = attempt();
    else if (read(ends[0], &cause, sizeof cause) != sizeof cause)
        cause = EPERM;
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return cause;
}

bool may_filter_each_cpu(void)
{
    return try_clock(-1, sched_getcpu()) == 0 && probe(try_map) == 0;
}

static bool is_refusal(int cause)
{
    return cause == EACCES || cause == EPERM || cause == ENOSYS || cause == ENOENT ||
           cause == ENODEV || cause == EOPNOTSUPP;
}

bool perf_event_is_refused(struct refusal *refusal)
{
    int cause = probe(try_own_clock);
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
