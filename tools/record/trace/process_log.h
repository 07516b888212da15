/* Finds the code log of a running process by the segment that its agent keeps mapped. */
#ifndef TOOLS_RECORD_TRACE_PROCESS_LOG_H
#define TOOLS_RECORD_TRACE_PROCESS_LOG_H

#include <sys/types.h>

/* From the least to the most useful to us. */
enum log_home {
    LOG_NOWHERE,
    LOG_IN_OTHER_TRACE, /* it ends with that recording */
    LOG_IN_SHARED_DIRECTORY,
    LOG_IN_OWN_TRACE,
};

struct process_log {
    enum log_home home;
    char *path; /* as the process sees it; the caller frees it */
};

/* A process has a log for each directory that its recorders have asked for. */
struct process_log process_log_find(pid_t pid, const char *own_directory);

#endif
