/* What the kernel lets this user do. Each answer comes from trying it; the settings are read only
 * to choose the remedy. */
#include "tools/doctor/checks.h"

#include "common/procfs.h"
#include "tools/perf_events/open.h"
#include "tools/perf_events/tracefs.h"
#include "tools/target/target.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#define SETTING(name) kernel_setting("/proc/sys/kernel/" name)

enum {
    DEFAULT_FREQUENCY = 999,
    AMPLE_RING = 4 << 20, /* a sixteenth of a second of samples with their stacks */
    AMPLE_THREADS = 500,
};

static int open_clock(pid_t pid, int cpu, bool with_kernel)
{
    const struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = NANOSECONDS_PER_MILLISECOND,
        .disabled = 1,
        .exclude_kernel = !with_kernel,
        .exclude_hv = 1,
    };
    return event_open(&attributes, pid, cpu);
}

static int probe(pid_t pid, int cpu, bool with_kernel)
{
    int event = open_clock(pid, cpu, with_kernel);
    return event < 0 ? errno : close(event);
}

/* A child does the asking, since a seccomp filter may answer with SIGSYS. */
int probe_sampling(pid_t pid)
{
    signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        _exit(probe(pid, -1, false));
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

static void remedy_by_paranoia(long enough)
{
    long paranoid = SETTING("perf_event_paranoid");
    if (paranoid > enough)
        remedy("%s, or: sudo sysctl kernel.perf_event_paranoid=%ld   (it is %ld)",
               geteuid() ? "run as root" : "add CAP_PERFMON", enough, paranoid);
    else
        remedy("%s", event_denial_remedy(EACCES));
}

static void check_version(struct findings *findings)
{
    struct utsname system = {0};
    uname(&system);
    char *rest;
    long major = strtol(system.release, &rest, 10);
    long minor = *rest ? strtol(rest + 1, NULL, 10) : 0;
    bool is_recent = major > 4 || (major == 4 && minor >= 14);
    finding(findings, is_recent ? FINE : LIMITED, "Linux %s on %s, as uid %u%s", system.release,
            system.machine, geteuid(), is_recent ? "" : "; a fork that bypasses libc goes unseen");
    if (!is_recent)
        remedy("use Linux 4.14 or later");
}

static bool check_sampling(struct findings *findings)
{
    int cause = probe_sampling(0);
    if (!cause) {
        finding(findings, FINE,
                "perf_event samples your own processes (kernel.perf_event_paranoid is %ld)",
                SETTING("perf_event_paranoid"));
        return true;
    }
    finding(findings, LIMITED,
            "perf_event_open is refused (%s): record falls back to the timer sampler, and stat, "
            "hist, -a and --off-cpu do not work",
            strerror(cause));
    if (cause == EACCES)
        remedy_by_paranoia(2);
    else
        remedy("%s", event_denial_remedy(cause));
    return false;
}

static bool kernel_addresses_are_shown(void)
{
    FILE *symbols = fopen("/proc/kallsyms", "re");
    char line[512];
    bool is_shown = false;
    /* Per-CPU symbols come first, and may be at zero. */
    for (int i = 0; symbols && !is_shown && i < 2000 && fgets(line, sizeof line, symbols); i++)
        is_shown = strtoull(line, NULL, 16) != 0;
    if (symbols)
        fclose(symbols);
    return is_shown;
}

static void check_kernel_frames(struct findings *findings)
{
    if (probe(0, -1, true) != 0) {
        finding(findings, LIMITED,
                "stacks have no kernel frames, and time in the kernel is not sampled");
        remedy_by_paranoia(1);
    } else if (!kernel_addresses_are_shown()) {
        finding(findings, LIMITED,
                "kernel frames have no names: /proc/kallsyms hides its addresses");
        if (SETTING("kptr_restrict") > 0)
            remedy("sudo sysctl kernel.kptr_restrict=0   (it is %ld)", SETTING("kptr_restrict"));
        else
            remedy("run as root; in a container, add '--cap-add SYSLOG'");
    } else {
        finding(findings, FINE, "kernel frames, with names");
    }
}

static void check_whole_machine(struct findings *findings)
{
    bool works = probe(-1, LARGER(sched_getcpu(), 0), false) == 0;
    finding(findings, works ? FINE : LIMITED, "the whole machine (-a) %s be sampled",
            works ? "can" : "cannot");
    if (!works)
        remedy_by_paranoia(0);
}

static void check_tracepoints(struct findings *findings)
{
    const char *problem = tracefs_problem();
    finding(findings, problem ? LIMITED : FINE, "%s",
            problem ? "no tracepoints: hist and --sched do not work, and --off-cpu is less exact"
                    : "tracepoints, for hist, --sched and --off-cpu");
    if (problem)
        remedy("%s", problem);
}

static void check_counters(struct findings *findings)
{
    bool works = has_hardware_counters();
    finding(findings, works ? FINE : LIMITED, "%s",
            works
                ? "hardware counters"
                : "no hardware counters: cycles, instructions and cache events cannot be counted");
    if (!works)
        remedy("have the hypervisor pass them on (QEMU: '-cpu host,pmu=on'), or use bare metal; "
               "record does not need them");
}

static void check_rate(struct findings *findings)
{
    long most = SETTING("perf_event_max_sample_rate");
    if (most <= 0 || most >= DEFAULT_FREQUENCY) {
        finding(findings, FINE, "up to %ld samples a second", most);
        return;
    }
    finding(findings, LIMITED, "at most %ld samples a second, not the usual %d", most,
            DEFAULT_FREQUENCY);
    remedy("sudo sysctl kernel.perf_event_max_sample_rate=10000");
}

static void check_locked_memory(struct findings *findings, long cpus)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    uint64_t for_each_cpu =
        (uint64_t)SETTING("perf_event_mlock_kb") * 1024 + limit.rlim_cur / (uint64_t)cpus;
    if (geteuid() == 0 || SETTING("perf_event_paranoid") < 0 || limit.rlim_cur == RLIM_INFINITY ||
        for_each_cpu >= AMPLE_RING) {
        finding(findings, FINE, "enough locked memory for the sample buffers");
        return;
    }
    finding(findings, LIMITED,
            "the sample buffers get only %llu KB for each CPU, so samples may be lost",
            (unsigned long long)for_each_cpu / 1024);
    remedy("sudo sysctl kernel.perf_event_mlock_kb=%d   (or raise 'ulimit -l')",
           3 * AMPLE_RING / 1024);
}

static void check_descriptors(struct findings *findings, long cpus)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    unsigned long long threads = limit.rlim_max / (3 * (uint64_t)cpus);
    bool is_ample = threads >= AMPLE_THREADS;
    finding(findings, is_ample ? FINE : LIMITED, "descriptors for attaching to %s%llu threads",
            is_ample ? "" : "only ", threads);
    if (!is_ample)
        remedy("sudo prlimit --pid $$ --nofile=%ld", 8 * AMPLE_THREADS * cpus);
}

void check_kernel(struct findings *findings)
{
    heading(findings, "Kernel and privileges");
    check_version(findings);
    if (!check_sampling(findings))
        return;
    long cpus = LARGER(sysconf(_SC_NPROCESSORS_ONLN), 1);
    check_kernel_frames(findings);
    check_whole_machine(findings);
    check_tracepoints(findings);
    check_counters(findings);
    check_rate(findings);
    check_locked_memory(findings, cpus);
    check_descriptors(findings, cpus);
}
