/* jitagent-perfcollect: the command lines of Microsoft's perfcollect script. Its actions are here,
 * and not in tools/perfcollect, where they call several stages. They return the exit status. */
#ifndef TOOLS_CLI_PERFCOLLECT_H
#define TOOLS_CLI_PERFCOLLECT_H

#include "tools/perfcollect/event_sets.h"
#include "tools/target/target.h"

#include <signal.h>
#include <sys/types.h>

struct perfcollect_options {
    const char *name;
    char **arguments; /* the whole command line, for the log */

    pid_t pid; /* or 0 for the whole machine */
    struct pid_list further_pids;
    pid_t all_pids[256]; /* which those point into */
    uint64_t duration;
    double buffer_megabytes;
    bool attaches;
    bool thread_time;
    bool off_cpu;
    bool hardware_events;
    bool page_faults;
    bool without_lttng;
    bool without_samples;
    struct event_choice events;

    bool starts_at_callers; /* -graphtype caller */
    bool views_lttng;
    const char *processes;
    const char *perf_options;

    bool is_forced;
};

int perfcollect_main(int count, char **arguments);

int perfcollect_collect(const struct perfcollect_options *options);
int perfcollect_start(const struct perfcollect_options *options);
int perfcollect_stop(const struct perfcollect_options *options);
int perfcollect_view(const struct perfcollect_options *options);
int perfcollect_live(const struct perfcollect_options *options);

/* NAME.trace.zip, unless the name ends so already; to be freed. */
char *perfcollect_archive_path(const char *name);

/* From here on the signals that ask us to end wait to be taken. */
void perfcollect_hold_signals(sigset_t *held);

#endif
