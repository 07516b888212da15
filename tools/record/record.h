/* The record stage: runs a command under the sampler and leaves a trace that is not merged yet. */
#ifndef TOOLS_RECORD_RECORD_H
#define TOOLS_RECORD_RECORD_H

#include <stdbool.h>
#include <stdint.h>

struct record_options {
    const char *output;
    char *const *command;
    unsigned frequency;
    uint32_t stack_size;
    uint64_t duration; /* nanoseconds, or 0 */
    bool without_agent;
};

struct record_result {
    bool has_trace;
    int status;          /* what `record` should exit with */
    char *log_directory; /* the user's JITAGENT_DIR if the logs went there, to be freed; or NULL */
};

struct record_result record_command(const struct record_options *options);

#endif
