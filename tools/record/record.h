/* The record stage: samples a command or a running process, and leaves a trace that is not merged
 * yet. */
#ifndef TOOLS_RECORD_RECORD_H
#define TOOLS_RECORD_RECORD_H

#include "tools/record/sampling_options.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct record_options {
    const char *output;
    char *const *command; /* NULL with a `pid` */
    pid_t pid;
    struct sampling_options sampling;
    uint64_t duration; /* nanoseconds, or 0 */
    bool without_agent;
};

struct record_result {
    bool has_trace;
    int status;          /* what `record` should exit with */
    char *log_directory; /* where the logs are if not in the trace, to be freed; or NULL */
};

struct record_result record_command(const struct record_options *options);

#endif
