#include "tools/record/perf/cpus.h"

#include "common/procfs.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum {
    LONGEST_LIST = 5 * MOST_CPUS
};

static void add_range(struct cpus *cpus, unsigned long first, unsigned long last)
{
    for (size_t cpu = first; cpu <= last && cpu < MOST_CPUS; cpu++)
        CPU_SET_S(cpu, sizeof cpus->bits, cpus->bits);
}

struct cpus cpus_parse(const char *list)
{
    struct cpus cpus = {0};
    for (char *end; *list >= '0' && *list <= '9'; list = end + (*end == ',')) {
        unsigned long first = strtoul(list, &end, 10);
        add_range(&cpus, first, *end == '-' ? strtoul(end + 1, &end, 10) : first);
    }
    return cpus;
}

static struct cpus read_list(const char *path)
{
    char list[LONGEST_LIST];
    return cpus_parse(procfs_read(path, list, sizeof list) ? list : "");
}

struct cpus cpus_online(void)
{
    struct cpus cpus = read_list("/sys/devices/system/cpu/online");
    if (!cpus_count(&cpus)) /* a sandbox may have no /sys */
        add_range(&cpus, 0, (unsigned long)sysconf(_SC_NPROCESSORS_CONF) - 1);
    return cpus;
}

/* None if it is not known. */
static struct cpus cpus_of_control_group(pid_t pid)
{
    char group[PATH_MAX];
    char path[PATH_MAX + 64];
    if (!procfs_read(PROCESS_PATH(pid, "cpuset"), group, sizeof group))
        return (struct cpus){0};
    group[strcspn(group, "\n")] = '\0';
    snprintf(path, sizeof path, "/sys/fs/cgroup%s/cpuset.cpus.effective", group);
    if (access(path, R_OK) != 0) /* version 1 */
        snprintf(path, sizeof path, "/sys/fs/cgroup/cpuset%s/cpuset.effective_cpus", group);
    return read_list(path);
}

struct cpus cpus_of_target(struct target target, const struct cpus *online)
{
    if (target.kind == TARGET_MACHINE)
        return *online;
    struct cpus cpus = cpus_of_control_group(target.pid);
    CPU_AND_S(sizeof cpus.bits, cpus.bits, cpus.bits, online->bits);
    return cpus_count(&cpus) ? cpus : *online;
}

size_t cpus_runnable_threads(void)
{
    char load[128]; /* three averages, then the runnable threads */
    char *field = load;
    procfs_read("/proc/loadavg", load, sizeof load);
    for (int i = 0; i < 3; i++)
        (void)strtod(field, &field);
    return strtoul(field, NULL, 10);
}
