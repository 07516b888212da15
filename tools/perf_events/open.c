#include "tools/perf_events/open.h"

#include "common/procfs.h"
#include "tools/base/message.h"
#include "tools/perf_events/generic.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int event_open(const struct perf_event_attr *attributes, pid_t pid, int cpu)
{
    struct perf_event_attr copy = *attributes; /* the kernel may write to it */
    return (int)syscall(SYS_perf_event_open, &copy, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool is_denial(int cause)
{
    return cause == EACCES || cause == EPERM;
}

int event_probe(const struct event *event)
{
    struct perf_event_attr attributes = event->attributes;
    attributes.size = sizeof attributes;
    attributes.disabled = 1;
    attributes.sample_period = attributes.precise_ip ? event->default_period : 0;
    int descriptor = event_open(&attributes, 0, -1);
    if (descriptor < 0 && is_denial(errno) && !event->has_chosen_levels) {
        attributes.exclude_kernel = attributes.exclude_hv = 1;
        descriptor = event_open(&attributes, 0, -1);
    }
    if (descriptor < 0)
        return errno;
    close(descriptor);
    return 0;
}

bool has_hardware_counters(void)
{
    struct event cycles = hardware_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 1);
    return event_probe(&cycles) == 0;
}

const char *event_denial_remedy(int cause)
{
    if (prctl(PR_GET_SECCOMP) > 0 && cause != EACCES) /* the kernel's own refusal is EACCES */
        return "a seccomp filter is in force; allow perf_event_open in its profile, or start the "
               "container with '--cap-add PERFMON'";
    if (cause != EACCES && cause != EPERM)
        return "use a kernel that is built with CONFIG_PERF_EVENTS";
    return geteuid()
               ? "run as root (sudo); in a container, add '--cap-add PERFMON'"
               : "even root needs CAP_PERFMON, and CAP_SYS_PTRACE for another user's process; "
                 "in a container, add them with --cap-add";
}

static bool explain_denial(const struct event *event, pid_t pid, int cause, struct error *error)
{
    char setting[32];
    procfs_read("/proc/sys/kernel/perf_event_paranoid", setting, sizeof setting);
    long paranoid = strtol(setting, NULL, 10);
    bool needs_kernel = event->attributes.type == PERF_TYPE_TRACEPOINT ||
                        (event->has_chosen_levels && !event->attributes.exclude_kernel);
    long enough = event->attributes.type == PERF_TYPE_TRACEPOINT ? -1
                  : pid < 0                                      ? 0
                  : needs_kernel                                 ? 1
                                                                 : 2;
    if (pid > 0 && kill(pid, 0) != 0 && errno == EPERM)
        return error_set(
            error,
            "no permission to watch process %d, which is another user's; run as that user "
            "or as root (sudo)",
            pid);
    if (geteuid() != 0 && paranoid > enough && (cause == EACCES || (cause == EPERM && enough < 0)))
        return error_set(
            error,
            "no permission to count %s%s (kernel.perf_event_paranoid is %ld); run as root "
            "(sudo), or allow it with 'sudo sysctl kernel.perf_event_paranoid=%ld'",
            event->name,
            pid < 0        ? " on the whole machine"
            : needs_kernel ? " in the kernel"
                           : "",
            paranoid, enough);
    return error_set(error, "%s count %s: %s; %s", cause == ENOSYS ? "cannot" : "no permission to",
                     event->name, strerror(cause), event_denial_remedy(cause));
}

bool event_explain_refusal(const struct event *event, pid_t pid, int cause, struct error *error)
{
    if (is_denial(cause) || cause == ENOSYS)
        return explain_denial(event, pid, cause, error);
    if (cause == ESRCH)
        return error_set(error, "there is no process %d", pid);
    if (cause == EMFILE || cause == ENFILE)
        return error_set(
            error,
            "cannot open %s: %s; each event needs a descriptor for each thread or CPU, so "
            "check 'ulimit -Hn'",
            event->name, strerror(cause));
    if (event->needs_hardware && !has_hardware_counters())
        return error_set(
            error,
            "%s needs hardware counters, and this machine has none (many virtual machines "
            "hide them); try a software event such as '-e page-faults'",
            event->name);
    if (cause == EBUSY)
        return error_set(error, "cannot open %s: another program has taken the counters",
                         event->name);
    if (cause == ENOENT || cause == EOPNOTSUPP || cause == ENODEV || cause == EINVAL)
        return error_set(error, "this %s does not support %s%s; 'jitagent list' shows what it does",
                         event->needs_hardware ? "CPU" : "kernel", event->name,
                         event->attributes.precise_ip ? " with that precision" : " used this way");
    return error_set(error, "cannot open %s: %s", event->name, strerror(cause));
}

bool events_check(const struct event_list *events, struct error *error)
{
    vector_each (event, &events->all) {
        /* Closing a tracepoint takes the kernel tens of milliseconds, and it is known to exist. */
        int cause = event->attributes.type == PERF_TYPE_TRACEPOINT ? 0 : event_probe(event);
        if (cause)
            return event_explain_refusal(event, 0, cause, error);
        if (event->stand_in)
            warn("this CPU has no known event for %s; counting %s instead", event->name,
                 event->stand_in);
    }
    return true;
}
