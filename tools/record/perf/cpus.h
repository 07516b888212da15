/* The CPUs on which a target can run. A thread may widen its affinity at any moment, and records
 * from a CPU without events would be missed unnoticed. So only the control group's limit counts. */
#ifndef TOOLS_RECORD_PERF_CPUS_H
#define TOOLS_RECORD_PERF_CPUS_H

#include "tools/target/target.h"

#include <sched.h>

enum {
    MOST_CPUS = 8192 /* Linux's own limit */
};

struct cpus {
    cpu_set_t bits[MOST_CPUS / CPU_SETSIZE];
};

static inline bool cpus_have(const struct cpus *cpus, int cpu)
{
    return CPU_ISSET_S((size_t)cpu, sizeof cpus->bits, cpus->bits);
}

static inline size_t cpus_count(const struct cpus *cpus)
{
    return (size_t)CPU_COUNT_S(sizeof cpus->bits, cpus->bits);
}

/* From the kernel's notation, such as "0-3,8". */
struct cpus cpus_parse(const char *list);

struct cpus cpus_online(void);

/* Those of `online` that are open to it; never none. */
struct cpus cpus_of_target(struct target target, const struct cpus *online);

/* Of the whole machine, at this moment. */
size_t cpus_runnable_threads(void);

#endif
