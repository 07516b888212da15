/* Notes in the trace when the CPU quota of the target's cgroup has stopped it. A thread that is
 * stopped takes no samples, so nothing else in a recording tells of that. */
#ifndef TOOLS_RECORD_TRACE_CPU_QUOTA_H
#define TOOLS_RECORD_TRACE_CPU_QUOTA_H

#include <stdint.h>
#include <sys/types.h>

/* Zero it and set `pid`; with 0, nothing is done. Times are nanoseconds. */
struct cpu_quota {
    pid_t pid;
    char *group; /* the directory of the cgroup with the tightest quota above it, or NULL */
    uint64_t quota, period;
    uint64_t throttled_periods, throttled_time; /* at the last look */
};

/* Adds what happened since the last look to the manifest. */
void cpu_quota_look(struct cpu_quota *watch, const char *trace, uint64_t now);
void cpu_quota_free(struct cpu_quota *watch);

#endif
